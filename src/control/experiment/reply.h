#pragma once

#include <optional>
#include <string>

#include "base/clock.h"
#include "model/conversation.h"
#include "model/tags.h"

namespace joust::control {

// What a user made of a reply. It can come in parts, each of which adds to the earlier ones.
struct Feedback {
  std::optional<bool> thumbs_up;
  std::optional<bool> retried;  // The user asked for another reply in its place.
  std::optional<std::string> text;
  std::optional<bool> is_public;  // The model's developer may read the conversation and the text.

  bool operator==(const Feedback&) const = default;
};

// One answer of a chat.
struct Reply {
  std::string id;
  Time created;
  std::string owner;  // The name of the key that asked for it.
  std::string user_id;
  std::string conversation_id;
  std::string submission_id;
  std::string experiment;  // Empty outside one, as is the arm.
  std::string arm;
  model::Conversation conversation;
  std::string text;
  Feedback feedback;
  std::string given_conversation_id;  // The application's own, if it gave one.
  model::Tags tags;
  bool has_texts = true;  // Otherwise the conversation, the text and a comment are not kept.
};

struct Thumbs {
  int64_t up = 0;
  int64_t down = 0;
};

}  // namespace joust::control
