#include "front/cli/character_file.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "wire/character.h"

namespace joust::front {

Result<wire::Character> ReadCharacterFile(const Path& path, const std::string& user_name) {
  std::error_code unknown;
  if (const uintmax_t size = file_size(path, unknown);
      !unknown && size > wire::kMaxCharacterFileBytes) {
    return Fail(Code::kUnsupported, "{} has more than {}. Export the character as JSON.",
                path.string(), FormatBytes(wire::kMaxCharacterFileBytes));
  }
  return wire::ParseCharacter(
      JOUST_TRY(ReadFile(path)),
      {.file_name = path.string(), .user_name = user_name, .seed = RandomSeed()});
}

Result<model::Conversation> StartConversation(const Path& character_file,
                                              const std::string& user_name) {
  model::Conversation conversation;
  if (!user_name.empty()) conversation.user_name = user_name;
  if (character_file.empty()) return conversation;
  const wire::Character character =
      JOUST_TRY(ReadCharacterFile(character_file, conversation.user_name));
  for (const std::string& warning : character.warnings) Log(Level::kWarning, warning);
  conversation.bot_name = character.name;
  conversation.memory = character.memory;
  conversation.prompt = character.prompt;
  if (!character.greeting.empty())
    conversation.history.push_back({character.name, character.greeting});
  return conversation;
}

}  // namespace joust::front
