// A character from a file: Chaiverse's, a character card of V1, V2 or V3, or the older forms of
// Pygmalion and text-generation-webui.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/field.h"
#include "base/json.h"
#include "wire/character_file.h"

namespace joust::wire {

inline constexpr size_t kMaxCharacterNameBytes = 256;
inline constexpr size_t kMaxCharacterTextBytes = 1'000'000;  // For each of its three texts.

// Its macros have been filled.
struct Character {
  std::string name;
  std::string memory;
  std::string prompt;
  std::string greeting;
  std::vector<std::string> warnings;  // They name what the file has that a chat will lack.

  void VisitFields(this auto& self, auto&& visit) {
    visit({"name"}, self.name);
    visit({"memory"}, self.memory);
    visit({"prompt"}, self.prompt);
    visit({"greeting"}, self.greeting);
    visit({"warnings"}, self.warnings);
  }
};

struct CharacterOptions {
  std::string file_name;  // For messages.
  std::string user_name;  // For {{user}}.
  CardSyntax syntax = CardSyntax::kJsonOrYaml;
  uint64_t seed = 0;  // For {{random}} and its like.
};

// kInvalid or kCorrupt for a faulty file, and kUnsupported for another format or one past a limit.
Result<Character> ParseCharacter(std::string_view bytes, const CharacterOptions& options);

// In Chaiverse's fields, which ParseCharacter() reads back. Its warnings are left out.
Json ToChaiverseJson(const Character& character);

}  // namespace joust::wire
