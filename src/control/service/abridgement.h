// What is stored of a conversation. Bytes are counted as they are stored, which is as JSON, where a
// control character takes six.
#pragma once

#include "model/conversation.h"

namespace joust::control {

// The start of its memory and scene, and its newest messages. A body may be megabytes, and anyone
// may start a battle.
model::Conversation Abridged(const model::Conversation& conversation);

size_t StoredBytesOf(const model::Conversation& conversation);

}  // namespace joust::control
