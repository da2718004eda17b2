// Conversations in JSON: Chaiverse's chat body. OpenAI's messages are in messages.h.
#pragma once

#include "model/conversation.h"
#include "model/tags.h"
#include "wire/fields.h"

namespace joust::wire {

// Reads memory, prompt, bot_name, user_name, chat_history and continue_final_message.
model::Conversation ReadConversation(Fields& fields);
void ReadNames(Fields& fields, model::Conversation& conversation);  // Only bot_name and user_name.
void ReadSpeakerName(Fields& fields, std::string_view key, std::string& name);
void ReadContinuation(Fields& fields, model::Conversation& conversation);  // After its history.

// Applications number their users as often as they name them.
void ReadId(Fields& fields, std::string_view key, std::string& id);

// Reads `tags`, within their limits. A number or a bool becomes its text, and null is no tag.
model::Tags ReadTags(Fields& fields);

// Whether the list of messages under `key` is short enough to be read. If not, that is a fault.
bool CheckHistoryLength(Fields& fields, std::string_view key);

Json ToJson(const model::Conversation& conversation);

}  // namespace joust::wire
