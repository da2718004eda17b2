#include "wire/character.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "base/text.h"
#include "wire/card_macros.h"
#include "wire/fields.h"
#include "wire/spelling.h"

namespace joust::wire {
namespace {

// They describe the file for a catalogue, and the specifications keep them out of prompts.
constexpr auto kCatalogueKeys = std::to_array<std::string_view>(
    {"assets", "avatar", "character_version", "chat", "create_date", "creation_date", "creator",
     "creator_notes", "creator_notes_multilingual", "creatorcomment", "fav", "metadata",
     "modification_date", "source", "spec", "spec_version", "tags", "talkativeness"});

bool SaysNothing(const Json& value) {
  if (value.is_string()) return Trim(value.get_ref<const std::string&>()).empty();
  if (value.is_structured()) return std::ranges::all_of(value, SaysNothing);
  return value.is_null();
}

// V2 and V3 keep their fields under `data`, and may repeat some at the top for readers of V1.
Json FlattenCard(Json card) {
  if (!Member(card, "data").is_object()) return card;
  const Json data = std::move(card["data"]);
  card.erase("data");
  card.update(data);
  return card;
}

// Reads a card's texts, and keeps track of the fields whose text went nowhere.
class CardReader {
 public:
  explicit CardReader(const Json& card) : card_(card), fields_(card) {}

  // The first of these fields that has text. Another counts as used if it has the same.
  std::string First(std::initializer_list<std::string_view> keys) {
    std::string first;
    for (const std::string_view key : keys) {
      std::string text;
      fields_.Read(key, text);
      if (Trim(first).empty()) first = text;
      if (text == first) used_.emplace(key);
    }
    return first;
  }

  void MarkUsed(std::string_view key) { used_.emplace(key); }

  // A misspelt key of Chaiverse's is an error, as the file was surely meant to have that field.
  Result<> Check() {
    const std::vector<std::string> names{"bot_label", "first_message", "memory", "prompt"};
    for (const auto& [key, value] : card_.items()) {
      if (used_.contains(key) || card_.contains("first_mes")) continue;
      const std::vector<std::string> meant = Misspelt(key, names);
      if (meant.empty() || card_.contains(meant.front())) continue;
      fields_.Fault(Excerpt(key), fmt::format("is not a setting; did you mean {}?", meant.front()));
    }
    return fields_.Check();
  }

  std::vector<std::string> Unused() const {
    std::vector<std::string> keys;
    for (const auto& [key, value] : card_.items()) {
      if (key == "extensions" && value.is_object()) {
        keys.append_range(ExtensionsIn(value));
      } else if (!used_.contains(key) && Matters(key, value)) {
        keys.push_back(key == "character_book" ? "character_book (the lorebook)"
                                               : Excerpt(key, 40));
      }
    }
    return keys;
  }

 private:
  static bool Matters(std::string_view key, const Json& value) {
    return !SaysNothing(value) && !std::ranges::contains(kCatalogueKeys, key);
  }

  static std::vector<std::string> ExtensionsIn(const Json& extensions) {
    std::vector<std::string> keys;
    for (const auto& [key, value] : extensions.items()) {
      // SillyTavern writes a depth and a role even when there is no note.
      const Json& content = key == "depth_prompt" ? Member(value, "prompt") : value;
      if (Matters(key, content)) keys.push_back("extensions." + Excerpt(key, 40));
    }
    return keys;
  }

  const Json& card_;
  Fields fields_;
  std::set<std::string> used_;
};

std::string JoinLines(std::initializer_list<std::string> parts) {
  std::vector<std::string_view> lines;
  for (const std::string& part : parts) {
    if (!Trim(part).empty()) lines.push_back(Trim(part));
  }
  return ReplaceAll(fmt::format("{}", fmt::join(lines, "\n")), "\r\n", "\n");
}

std::string ReadMemory(CardReader& card) {
  if (std::string memory = card.First({"memory"}); !Trim(memory).empty()) return memory;
  const std::string description = card.First({"description", "char_persona", "context"});
  const std::string personality = card.First({"personality"});
  const bool adds_personality = !Trim(personality).empty() && personality != description;
  return JoinLines({card.First({"system_prompt"}), description,
                    adds_personality ? "{{char}}'s personality: " + personality : ""});
}

// <START> begins each example. A blank line says the same in any prompt format.
std::string WithoutStartLines(std::string_view examples) {
  std::string text;
  for (const std::string_view line : Split(examples, '\n')) {
    if (AsciiLower(Trim(line)) != "<start>") text += line;
    text += '\n';
  }
  return text;
}

std::string ReadScene(CardReader& card) {
  if (std::string prompt = card.First({"prompt"}); !Trim(prompt).empty()) return prompt;
  return JoinLines({card.First({"scenario", "world_scenario"}),
                    WithoutStartLines(card.First({"mes_example", "example_dialogue"}))});
}

Result<Character> ReadCard(const Json& json, const CharacterOptions& options) {
  constexpr size_t kMostNamed = 20;
  CardReader card(json);
  Character character{
      .name =
          std::string(Trim(card.First({"bot_label", "nickname", "name", "char_name", "bot_name"}))),
      .memory = ReadMemory(card),
      .prompt = ReadScene(card),
      .greeting = ReplaceAll(
          card.First({"first_message", "first_mes", "greeting", "char_greeting"}), "\r\n", "\n")};
  if (json.contains("nickname")) card.MarkUsed("name");  // It is then the card's title.
  JOUST_TRY(card.Check());
  if (character.name.empty()) {
    return Fail(Code::kInvalid, "the character has no name. Add name or bot_label.");
  }
  if (character.name.size() > kMaxCharacterNameBytes) {
    return Fail(Code::kUnsupported, "the name has more than {} bytes. Shorten it.",
                kMaxCharacterNameBytes);
  }

  CardMacros macros(character.name, options.user_name, options.seed);
  for (std::string* text : {&character.memory, &character.prompt, &character.greeting}) {
    *text = macros.Fill(*text, kMaxCharacterTextBytes);
    if (text->size() <= kMaxCharacterTextBytes) continue;
    return Fail(Code::kUnsupported, "a text has more than {}. Shorten it.",
                FormatBytes(kMaxCharacterTextBytes));
  }
  if (const std::vector<std::string> unused = card.Unused(); !unused.empty()) {
    character.warnings.push_back(fmt::format("These fields of {} are not used: {}{}.",
                                             options.file_name,
                                             fmt::join(unused | std::views::take(kMostNamed), ", "),
                                             unused.size() > kMostNamed ? ", and more" : ""));
  }
  if (!macros.unknown().empty()) {
    character.warnings.push_back(
        fmt::format("These macros of {} are not known, and stay as text: {}.", options.file_name,
                    fmt::join(macros.unknown(), ", ")));
  }
  return character;
}

}  // namespace

Result<Character> ParseCharacter(std::string_view bytes, const CharacterOptions& options) {
  std::vector<std::string> warnings;
  const Json card = FlattenCard(
      JOUST_TRY(UnpackCharacterFile(bytes, options.file_name, options.syntax, warnings)));
  Result<Character> character = ReadCard(card, options);
  if (!character) {
    return Fail(character.error(), "In {}, {}", options.file_name, character.error().message);
  }
  character->warnings.insert_range(character->warnings.begin(), warnings);
  return character;
}

Json ToChaiverseJson(const Character& character) {
  return {{"bot_label", character.name},
          {"memory", character.memory},
          {"prompt", character.prompt},
          {"first_message", character.greeting}};
}

}  // namespace joust::wire
