// Turns a conversation into a prompt, with Chaiverse's five templates and one for system messages.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <cstdint>
#include "base/field.h"
#include "model/conversation.h"

namespace joust::model {

// In a template, {name} is a placeholder, and {{ and }} are single braces.
struct Formatter {
  std::string memory_template = "{bot_name}'s Persona: {memory}\n####\n";
  std::string prompt_template = "{prompt}\n<START>\n";
  std::string bot_template = "{bot_name}: {message}\n";
  std::string user_template = "{user_name}: {message}\n";
  std::string response_template = "{bot_name}:";
  bool truncate_by_message = false;
  // For system messages. Whichever of the memory and the scene has no template goes into the first.
  std::string system_template;
  // For formats that have no system turn: that first message goes inside the user's first turn.
  bool system_in_user_turn = false;

  bool operator==(const Formatter&) const = default;

  void VisitFields(this auto& self, auto&& visit);
};

struct TemplateSlot {
  std::string_view name;
  std::string_view label;
  std::string Formatter::* member;
  std::string_view content;  // Its placeholder beside {bot_name} and {user_name}, if any.
  bool is_optional = false;  // Chaiverse lacks it, so JSON has it only if it is set.
};

inline constexpr auto kTemplateSlots = std::to_array<TemplateSlot>({
    {"memory_template", "Memory", &Formatter::memory_template, "memory"},
    {"prompt_template", "Scene", &Formatter::prompt_template, "prompt"},
    {"bot_template", "Bot's turn", &Formatter::bot_template, "message"},
    {"user_template", "User's turn", &Formatter::user_template, "message"},
    {"response_template", "Response", &Formatter::response_template, ""},
    {"system_template", "System message", &Formatter::system_template, "message", true},
});

void Formatter::VisitFields(this auto& self, auto&& visit) {
  for (const TemplateSlot& slot : kTemplateSlots) {
    visit({.key = slot.name, .label = slot.label, .max = 65'536, .omit_if_zero = slot.is_optional},
          self.*slot.member);
  }
  visit({.key = "truncate_by_message", .label = "Truncate by message"}, self.truncate_by_message);
  visit({.key = "system_in_user_turn", .label = "System in user's turn", .omit_if_zero = true},
        self.system_in_user_turn);
}

// A stretch of a prompt. Only a template's own text may spell a control token; a person's text
// stays text.
struct Piece {
  std::string text;
  bool from_template = false;
};
using Prompt = std::vector<Piece>;

// A stretch of a template: plain text, the name of a placeholder, or a brace that is neither.
struct TemplateElement {
  enum class Kind : uint8_t { kText, kPlaceholder, kLoneBrace };
  Kind kind;
  std::string_view text;  // A part of the template.
};
std::vector<TemplateElement> ParseTemplate(std::string_view text);

// Whether a system message in the middle of a chat gets a turn of its own.
bool HasSystemTurn(const Formatter& formatter);

struct TemplateFault {
  std::string_view name;  // Of the template.
  std::string problem;    // The rest of a sentence that starts with that name.
};

std::vector<TemplateFault> FindTemplateFaults(const Formatter& formatter);

// The memory part, the prompt part, each message and the response part, with nothing between.
// The formatter must have no faults.
//
// A message's own name fills the placeholder of its side. If the template has none, the name goes
// before the text. A system message that cannot have a turn of its own is a user's turn by
// "System". An unfinished last message lacks the end of its template, and no response part follows.
Prompt Format(const Formatter& formatter, const Conversation& conversation);

std::string TextOf(const Prompt& prompt);

}  // namespace joust::model
