// OpenAI's /v1/chat/completions.
#pragma once

#include "model/conversation.h"
#include "model/overrides.h"
#include "model/tags.h"
#include "wire/openai.h"
#include "wire/predict.h"

namespace joust::wire {

struct ChatCompletionRequest {
  std::string model;
  model::Conversation conversation;
  model::Overrides overrides;
  size_t n = 1;
  std::optional<uint64_t> seed;
  std::string user_id;
  std::string conversation_id;
  Streaming streaming;
  std::vector<std::string> warnings;
  model::Tags tags;
};

// A field that asks for something that we lack, such as tools, is refused. Other unknown ones are
// only named in a warning, as OpenAI's clients keep gaining them.
Result<ChatCompletionRequest> ParseChatCompletionRequest(const Json& body);

// The best `n` candidates, best first. Only their tokens count as its usage.
Completion CompletionOf(const Prediction& prediction, size_t n);

}  // namespace joust::wire
