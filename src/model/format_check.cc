#include "model/format_check.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace joust::model {
namespace {

using Problems = std::vector<std::string>;

std::string AllTemplates(const Formatter& formatter) {
  std::string text;
  for (const TemplateSlot& slot : kTemplateSlots) text += formatter.*slot.member + "\n";
  return text;
}

// Outside YAML's double quotes, \n stays two characters. That is valid, and seldom meant.
void CheckNewlines(const Settings& settings, Problems& problems) {
  const auto check = [&](std::string_view group, std::string_view key, std::string_view text) {
    if (!text.contains("\\n")) return;
    problems.push_back(
        fmt::format("{}.{} has a backslash and an n, not a newline. For a newline in YAML, put "
                    "the text in double quotes.",
                    group, key));
  };
  for (const TemplateSlot& slot : kTemplateSlots) {
    check("formatter", slot.name, settings.formatter.*slot.member);
    check("reward_formatter", slot.name, settings.reward_formatter.*slot.member);
  }
  for (const std::string& word : settings.generation.stopping_words) {
    check("generation_params", "stopping_words", word);
  }
}

// Beside a preset's system_template, one changed template may leave a turn open or the scene
// behind.
void CheckSetting(const Formatter& formatter, Problems& problems) {
  const bool has_memory = !formatter.memory_template.empty();
  const bool has_scene = !formatter.prompt_template.empty();
  if (formatter.system_template.empty() && !has_memory && !has_scene) {
    problems.emplace_back(
        "The formatter has no memory_template, prompt_template or system_template, so the model "
        "reads neither the memory nor the scene. If you copied a preset, copy its system_template "
        "too.");
  } else if (!formatter.system_template.empty() && has_memory != has_scene) {
    problems.push_back(fmt::format(
        "The formatter has no {}, so that text goes first, in a system message of its own. Check "
        "that {} is a whole turn, or set both.",
        has_memory ? "prompt_template" : "memory_template",
        has_memory ? "memory_template" : "prompt_template"));
  }
}

// People vary a format's wording, so only its chief sign is asked for.
void CheckFamily(const ChatFacts& chat, const Formatter& formatter, Problems& problems) {
  const FormatPreset* own = FindPreset(chat.preset);
  if (own != nullptr && !own->signs.empty() &&
      !AllTemplates(formatter).contains(Trim(own->signs.front()))) {
    problems.push_back(fmt::format(
        "The model's chat template is in the format '{}', and {} is not. To follow the model, set "
        "formatter: auto.",
        own->name, formatter == Formatter() ? "Chaiverse's default formatter" : "the formatter"));
  } else if (own == nullptr && chat.has_template && formatter == Formatter()) {
    problems.emplace_back(
        "The model's chat template matches no preset, and Chaiverse's default formatter does not "
        "follow it. To follow it, write it out as a formatter.");
  }
}

void CheckMarkers(const ChatFacts& chat, const Settings& settings, Problems& problems) {
  const auto foreign = [&](std::string_view text) {
    std::vector<std::string> markers = FindMarkers(text);
    std::erase_if(markers,
                  [&](const auto& one) { return std::ranges::contains(chat.markers, one); });
    return markers;
  };
  const auto listed = [](const auto& markers) {
    return Excerpt(fmt::to_string(fmt::join(markers, ", ")), 200);
  };
  const std::vector<std::string> in_templates = foreign(AllTemplates(settings.formatter));
  if (!in_templates.empty()) {
    problems.push_back(
        fmt::format("The model has no token for {} of the formatter, and reads that as plain text. "
                    "Check the spelling, or set formatter: auto.",
                    listed(in_templates)));
  }
  std::vector<std::string> idle =
      foreign(fmt::to_string(fmt::join(settings.generation.stopping_words, " ")));
  std::erase_if(idle, [&](const auto& one) { return std::ranges::contains(in_templates, one); });
  if (!idle.empty()) {
    problems.push_back(
        fmt::format("The model has no token for {} of stopping_words, so it is unlikely to write "
                    "that. Check the spelling, or leave it out.",
                    listed(idle)));
  }
}

// What a model that follows the templates writes between its reply and the user's next words.
std::string TurnBoundary(const Formatter& formatter) {
  constexpr std::string_view kHole = "\x1F";
  Conversation chat;
  chat.history = {{chat.bot_name, std::string(kHole)}, {"user", std::string(kHole)}};
  const std::string text =
      TextOf(Format({"", "", formatter.bot_template, formatter.user_template, ""}, chat));
  const std::vector<std::string_view> parts = Split(text, kHole.front());
  return parts.size() > 1 ? std::string(parts[1]) : "";
}

void CheckStopping(const ChatFacts& chat, const Settings& settings, Problems& problems) {
  const std::string boundary = TurnBoundary(settings.formatter);
  const auto stops = [&](const std::string& word) { return boundary.contains(word); };
  if (Trim(boundary, " ").empty() || std::ranges::any_of(chat.end_tokens, stops) ||
      std::ranges::any_of(settings.generation.stopping_words, stops)) {
    return;
  }
  problems.push_back(
      fmt::format("The formatter puts '{}' after a reply, and no stop word or end token is in "
                  "that, so replies may run on into the user's turn. Add its start to "
                  "stopping_words.",
                  Excerpt(boundary)));
}

// A preset spells the end of a text as Llama 2 does, where a chat template says eos_token.
FormatPreset WithEndToken(FormatPreset preset, const ChatFacts& chat) {
  constexpr std::string_view kSpelling = "</s>";
  if (chat.end_tokens.empty() || std::ranges::contains(chat.markers, kSpelling)) return preset;
  const std::string& own = chat.end_tokens.front();
  if (own.empty() || own.find_first_of("{}") != std::string::npos) return preset;
  for (const TemplateSlot& slot : kTemplateSlots) {
    preset.formatter.*slot.member = ReplaceAll(preset.formatter.*slot.member, kSpelling, own);
  }
  std::ranges::replace(preset.stopping_words, kSpelling, own);
  return preset;
}

}  // namespace

void ApplyPreset(const FormatPreset& preset, Settings& settings) {
  settings.formatter = preset.formatter;
  std::vector<std::string>& words = settings.generation.stopping_words;
  for (const std::string& word : preset.stopping_words) {
    // Whether a reply is one line remains the developer's choice.
    if (word != "\n" && words.size() < kMaxStopWords && !std::ranges::contains(words, word)) {
      words.push_back(word);
    }
  }
}

const FormatPreset& ResolveAutoFormatter(const ModelFacts& model, Settings& settings) {
  const FormatPreset* own = model.chat ? FindPreset(model.chat->preset) : nullptr;
  settings.auto_formatter = false;
  if (!model.chat || own == nullptr) return FormatPresets().front();
  ApplyPreset(WithEndToken(*own, *model.chat), settings);
  return *own;
}

void ResolveHostedFormatter(Settings& settings) {
  settings.auto_formatter = false;
  Formatter& formatter = settings.formatter;
  if (formatter.memory_template == Formatter().memory_template) {
    formatter.memory_template =
        "You are {bot_name}, in a chat with {user_name}. Stay in character, and write only "
        "{bot_name}'s next message.\n\n{memory}\n\n";
  }
  if (formatter.prompt_template == Formatter().prompt_template) {
    formatter.prompt_template = "{prompt}";
  }
}

std::vector<std::string> FindFormatProblems(const ModelFacts& model, Settings settings) {
  if (settings.auto_formatter) ResolveAutoFormatter(model, settings);
  Problems problems;
  CheckNewlines(settings, problems);
  CheckSetting(settings.formatter, problems);
  if (!model.chat) return problems;
  CheckFamily(*model.chat, settings.formatter, problems);
  CheckMarkers(*model.chat, settings, problems);
  CheckStopping(*model.chat, settings, problems);
  if (const auto doubt = DescribeMistralRegex(model, false); doubt && !settings.fix_mistral_regex) {
    problems.push_back(*doubt);
  }
  return problems;
}

std::optional<std::string> DescribeMistralRegex(const ModelFacts& model, bool fix) {
  if (!model.chat || !model.chat->wrong_mistral_regex) return std::nullopt;
  constexpr std::string_view kOfReadyFile =
      "A ready GGUF file is used as it is. For Tekken's own pattern, make the file again with "
      "--fix-mistral-regex.";
  constexpr std::string_view kUnfixed =
      "The file's pattern is used, as in transformers. If the model was trained under Tekken's "
      "own, set fix_mistral_regex: true, or convert with --fix-mistral-regex.";
  const std::string_view of_checkpoint = fix ? "Tekken's own pattern is used, as asked." : kUnfixed;
  return fmt::format(
      "The tokenizer has Mistral's Tekken vocabulary with Llama 3's split pattern, which cuts "
      "numbers and mixed-case words differently. {}",
      model.file.empty() ? of_checkpoint : kOfReadyFile);
}

}  // namespace joust::model
