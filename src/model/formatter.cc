#include "model/formatter.h"

#include <fmt/format.h>

#include <cstdint>

#include "base/text.h"

namespace joust::model {
namespace {

using enum TemplateElement::Kind;

bool Accepts(const TemplateSlot& slot, std::string_view name) {
  return name == "bot_name" || name == "user_name" || (!name.empty() && name == slot.content);
}

constexpr std::string_view kMessageHole = "{message}";

// A template as far as its message.
std::string_view OpeningOf(std::string_view pattern) {
  return pattern.substr(0, pattern.find(kMessageHole));
}

struct Speakers {
  std::string_view bot;
  std::string_view user;
};

class PromptWriter {
 public:
  PromptWriter(const Formatter& formatter, const Conversation& conversation)
      : formatter_(formatter),
        conversation_(conversation),
        usual_{conversation.bot_name, conversation.user_name} {}

  Prompt Write() && {
    WriteSetting();
    for (const Message& message : conversation_.history) {
      WriteMessage(message, conversation_.continue_final_message &&
                                &message == &conversation_.history.back());
    }
    CloseSystemTurn();
    if (!conversation_.continue_final_message) Fill(formatter_.response_template, usual_, {});
    return std::move(prompt_);
  }

 private:
  void WriteSetting() {
    const std::string system = FirstSystemMessage();
    if (!system.empty()) Fill(formatter_.system_template, usual_, {{system}});
    if (formatter_.system_in_user_turn) before_user_text_ = std::exchange(prompt_, {});
    Fill(formatter_.memory_template, usual_, {{conversation_.memory}});
    Fill(formatter_.prompt_template, usual_, {{conversation_.prompt}});
  }

  std::string FirstSystemMessage() const {
    std::string text = formatter_.memory_template.empty() ? conversation_.memory : "";
    if (!formatter_.prompt_template.empty() || conversation_.prompt.empty()) return text;
    return text.empty() ? conversation_.prompt : text + "\n" + conversation_.prompt;
  }

  void WriteMessage(const Message& message, bool unfinished) {
    const bool from_bot = conversation_.IsFromBot(message);
    const bool from_system = message.is_system && HasSystemTurn(formatter_);
    if (from_bot || from_system) CloseSystemTurn();
    std::string pattern = from_bot ? formatter_.bot_template : formatter_.user_template;
    if (from_system) pattern = formatter_.system_template;
    if (unfinished) pattern = LeftOpen(pattern, from_bot);

    std::string_view name = message.name;
    if (message.is_system && !from_system) name = "System";
    Speakers speakers = usual_;
    if (!name.empty()) (from_bot ? speakers.bot : speakers.user) = name;
    const bool shows_name = pattern.contains(from_bot ? "{bot_name}" : "{user_name}");
    Prompt content = std::exchange(before_user_text_, {});
    content.push_back(
        {name.empty() || shows_name ? message.text : fmt::format("{}: {}", name, message.text)});
    Fill(pattern, speakers, content);
  }

  // The turn that is being written may open with more than an old one does, such as a closed
  // <think> block.
  std::string LeftOpen(std::string_view pattern, bool from_bot) const {
    std::string_view opening = OpeningOf(pattern);
    if (from_bot && formatter_.response_template.starts_with(opening)) {
      opening = formatter_.response_template;
    }
    return fmt::format("{}{}", opening, kMessageHole);
  }

  // If the user does not speak first, a system message that waits for their turn has it alone.
  void CloseSystemTurn() {
    if (before_user_text_.empty()) return;
    Fill(formatter_.user_template, usual_, std::exchange(before_user_text_, {}));
  }

  void Fill(std::string_view pattern, Speakers speakers, const Prompt& content) {
    for (const auto& [kind, text] : ParseTemplate(pattern)) {
      if (kind != kPlaceholder) {
        Append({std::string(text), true});
      } else if (text == "bot_name" || text == "user_name") {
        Append({std::string(text == "bot_name" ? speakers.bot : speakers.user)});
      } else {
        for (const Piece& piece : content) Append(piece);
      }
    }
  }

  void Append(Piece piece) {
    if (piece.from_template && !prompt_.empty() && prompt_.back().from_template) {
      prompt_.back().text += piece.text;
    } else {
      prompt_.push_back(std::move(piece));
    }
  }

  const Formatter& formatter_;
  const Conversation& conversation_;
  Speakers usual_;
  Prompt before_user_text_;  // The first system message, if it goes inside the user's turn.
  Prompt prompt_;
};

}  // namespace

std::vector<TemplateElement> ParseTemplate(std::string_view text) {
  std::vector<TemplateElement> elements;
  while (!text.empty()) {
    const size_t brace = text.find_first_of("{}");
    const size_t next = text.find_first_of("{}", 1);
    size_t length = 1;
    if (brace != 0) {
      length = std::min(brace, text.size());
      elements.push_back({kText, text.substr(0, length)});
    } else if (text.starts_with("{{") || text.starts_with("}}")) {
      length = 2;
      elements.push_back({kText, text.substr(0, 1)});
    } else if (text.front() == '{' && next != std::string_view::npos && text[next] == '}') {
      length = next + 1;
      elements.push_back({kPlaceholder, text.substr(1, next - 1)});
    } else {
      elements.push_back({kLoneBrace, text.substr(0, 1)});
    }
    text.remove_prefix(length);
  }
  return elements;
}

// With nothing before its text, a system message would run into the turn that it follows.
bool HasSystemTurn(const Formatter& formatter) {
  return !formatter.system_in_user_turn && !OpeningOf(formatter.system_template).empty();
}

std::vector<TemplateFault> FindTemplateFaults(const Formatter& formatter) {
  std::vector<TemplateFault> faults;
  for (const TemplateSlot& slot : kTemplateSlots) {
    for (const auto& [kind, text] : ParseTemplate(formatter.*slot.member)) {
      if (kind == kLoneBrace) {
        faults.emplace_back(
            slot.name, fmt::format("has a lone '{0}'; write '{0}{0}' for a literal brace.", text));
      } else if (kind == kPlaceholder && !Accepts(slot, text)) {
        faults.emplace_back(
            slot.name,
            fmt::format(
                "has the unknown placeholder {{{}}}; it can use {}{{bot_name}} and {{user_name}}.",
                Excerpt(text), slot.content.empty() ? "" : fmt::format("{{{}}}, ", slot.content)));
      }
    }
  }
  return faults;
}

Prompt Format(const Formatter& formatter, const Conversation& conversation) {
  return PromptWriter(formatter, conversation).Write();
}

std::string TextOf(const Prompt& prompt) {
  std::string text;
  for (const Piece& piece : prompt) text += piece.text;
  return text;
}

}  // namespace joust::model
