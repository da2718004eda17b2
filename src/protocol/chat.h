// Chaiverse's chat body.
#pragma once

#include "domain/conversation.h"
#include "protocol/fields.h"

namespace joust {

// Reads memory, prompt, bot_name, user_name and chat_history.
Conversation ReadConversation(Fields& fields);

Json ToJson(const Conversation& conversation);

}  // namespace joust
