#include "front/pack/chat_templates.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <vector>

#include "base/text.h"

namespace joust::front::pack {
namespace {

// It follows wire::ReadOpenAiConversation() and model::Format(), and needs the definitions that
// JinjaTemplate() puts before it.
constexpr std::string_view kJinjaBody =
#include "embedded/chat_template.jinja.inc"
    ;

// Both languages read these escapes in a string.
std::string WithEscapes(std::string_view text) {
  return ReplaceAll(ReplaceAll(ReplaceAll(text, "\\", "\\\\"), "\n", "\\n"), "\r", "\\r");
}

// Calls `take` with each placeholder, and with all the text between two of them at once.
void ForEachPart(std::string_view pattern,
                 const std::function<void(std::string_view, bool is_placeholder)>& take) {
  std::string text;
  for (const auto& [kind, part] : model::ParseTemplate(pattern)) {
    if (kind != model::TemplateElement::Kind::kPlaceholder) {
      text += part;
      continue;
    }
    if (!text.empty()) take(std::exchange(text, {}), false);
    take(part, true);
  }
  if (!text.empty()) take(text, false);
}

std::string JinjaMacro(const model::TemplateSlot& slot, std::string_view pattern) {
  std::vector<std::string> parts;
  ForEachPart(pattern, [&](std::string_view part, bool is_placeholder) {
    if (is_placeholder) {
      parts.emplace_back(part == slot.content ? "text" : part);
    } else {
      parts.push_back(fmt::format("'{}'", ReplaceAll(WithEscapes(part), "'", "\\'")));
    }
  });
  if (parts.empty()) parts.emplace_back("''");
  return fmt::format(
      "{{%- macro {}(bot_name, user_name, text) -%}}{{{{- {} -}}}}{{%- endmacro -%}}\n", slot.name,
      fmt::join(parts, " ~ "));
}

// `content` is Go's code for the template's own placeholder.
std::string InGo(std::string_view pattern, std::string_view content,
                 std::string_view user = "You") {
  std::string code;
  ForEachPart(pattern, [&](std::string_view part, bool is_placeholder) {
    if (is_placeholder && part != "bot_name" && part != "user_name") {
      code += content;
      return;
    }
    if (is_placeholder) part = part == "bot_name" ? "Bot" : user;
    code += fmt::format(R"({{{{ "{}" }}}})", ReplaceAll(WithEscapes(part), "\"", "\\x22"));
  });
  return code;
}

// A system message in the middle of the chat.
std::string LaterSystemMessageInGo(const model::Formatter& formatter) {
  if (model::HasSystemTurn(formatter)) return InGo(formatter.system_template, "{{ .Content }}");
  const bool shows_name = formatter.user_template.contains("{user_name}");
  return InGo(formatter.user_template, shows_name ? "{{ .Content }}" : "System: {{ .Content }}",
              "System");
}

}  // namespace

std::string JinjaTemplate(const model::Formatter& formatter) {
  std::string jinja = "{#- The submission's formatter. -#}\n";
  for (const model::TemplateSlot& slot : model::kTemplateSlots)
    jinja += JinjaMacro(slot, formatter.*slot.member);
  const auto facts = std::to_array<std::pair<std::string_view, bool>>({
      {"has_memory_template", !formatter.memory_template.empty()},
      {"has_prompt_template", !formatter.prompt_template.empty()},
      {"has_system_turn", model::HasSystemTurn(formatter)},
      {"system_in_user_turn", formatter.system_in_user_turn},
      {"bot_template_has_name", formatter.bot_template.contains("{bot_name}")},
      {"user_template_has_name", formatter.user_template.contains("{user_name}")},
  });
  for (const auto& [name, holds] : facts)
    jinja += fmt::format("{{%- set {} = {} -%}}\n", name, holds);
  return fmt::format("{}\n{}", jinja, TrimEnd(kJinjaBody));
}

// Ollama has joined the system messages at the start into one.
std::string OllamaTemplate(const model::Formatter& formatter) {
  const bool has_first_message =
      formatter.memory_template.empty() && !formatter.system_template.empty();
  const std::string first_message = InGo(formatter.system_template, "{{ $memory }}");
  const bool waits = has_first_message && formatter.system_in_user_turn;
  const std::string flush =
      waits ? "{{ if $waiting }}" + InGo(formatter.user_template, first_message) + "{{ end }}" : "";
  const std::string user_text =
      (waits ? "{{ if $waiting }}" + first_message + "{{ end }}" : "") + "{{ .Content }}";

  const std::string find_memory =
      R"({{ $memory := `` }}{{ range $i, $m := .Messages }})"
      R"({{ if and (eq $i 0) (eq .Role "system") }}{{ $memory = .Content }}{{ end }}{{ end }})";
  const std::vector<std::string> lines{
      find_memory,
      "{{ $waiting := $memory }}",
      has_first_message && !waits ? "{{ if $memory }}" + first_message + "{{ end }}" : "",
      InGo(formatter.memory_template, "{{ $memory }}") + InGo(formatter.prompt_template, ""),
      "{{ range $i, $m := .Messages }}",
      R"({{ if eq .Role "assistant" }})" + flush + InGo(formatter.bot_template, "{{ .Content }}") +
          "{{ $waiting = `` }}",
      R"({{ else if eq .Role "user" }})" + InGo(formatter.user_template, user_text) +
          "{{ $waiting = `` }}",
      "{{ else if ne $i 0 }}" + LaterSystemMessageInGo(formatter) + "{{ end }}",
      "{{ end }}" + flush + InGo(formatter.response_template, ""),
  };
  // Each line starts with an action, whose dash drops the line break before it.
  std::string code;
  for (const std::string& line : lines) {
    if (!line.empty()) code += code.empty() ? line : "\n{{-" + line.substr(2);
  }
  return code;
}

}  // namespace joust::front::pack
