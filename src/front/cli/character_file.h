#pragma once

#include <string>

#include "base/file.h"
#include "model/conversation.h"
#include "wire/character.h"

namespace joust::front {

Result<wire::Character> ReadCharacterFile(const Path& path, const std::string& user_name);

// The opening of a chat with the character in a file (wire/character.h), whose warnings go to the
// log. Without a path it is an empty chat, and without a name the user has the default one.
Result<model::Conversation> StartConversation(const Path& character_file,
                                              const std::string& user_name);

}  // namespace joust::front
