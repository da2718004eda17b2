#include "control/service/characters.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "control/service/keys.h"

namespace joust::control {

Result<Json> Characters::Install(const Principal& caller, std::string_view card) {
  JOUST_TRY(RequireRole(caller, Role::kAdmin, "install characters"));
  wire::Character character =
      JOUST_TRY(wire::ParseCharacter(card, {.file_name = "this file",
                                            .user_name = model::Conversation().user_name,
                                            .syntax = wire::CardSyntax::kJson,
                                            .seed = RandomSeed()}));
  character.name = ComposeUtf8(character.name);  // As a keyboard types it.
  const std::vector<std::string> warnings = std::exchange(character.warnings, {});
  if (const size_t bytes =
          character.memory.size() + character.prompt.size() + character.greeting.size();
      bytes > kMaxBytes) {
    return Fail(Code::kUnsupported,
                "The texts of {} have {}, and the limit is {}. Shorten the card.",
                Excerpt(character.name), FormatBytes(bytes), FormatBytes(kMaxBytes));
  }
  bool replaced = false;
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    const std::vector<wire::Character> installed = JOUST_TRY(List());
    replaced = std::ranges::contains(installed, character.name, &wire::Character::name);
    if (replaced || installed.size() < kMostInstalled) return store_.characters().Put(character);
    return Fail(Code::kUnsupported, "{} characters are installed, which is the limit. Remove one.",
                kMostInstalled);
  }));
  return Json{{"name", character.name}, {"replaced", replaced}, {"warnings", warnings}};
}

Result<> Characters::Remove(const Principal& caller, const std::string& name) {
  JOUST_TRY(RequireRole(caller, Role::kAdmin, "remove characters"));
  return store_.characters().Remove(ComposeUtf8(name));
}

}  // namespace joust::control
