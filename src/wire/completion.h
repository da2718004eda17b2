// OpenAI's /v1/completions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/caller.h"
#include "model/generation.h"
#include "wire/openai.h"
#include "wire/predict.h"

namespace joust::wire {

struct CompletionRequest {
  using Input = std::variant<std::string, std::vector<int32_t>>;

  std::vector<Input> prompts;  // Each gets `n` choices.
  model::Sampling sampling{.top_k = 0};
  std::vector<std::string> stop;
  std::optional<size_t> max_tokens = 16;  // None asks for as many as there is room for.
  size_t n = 1;
  size_t best_of = 1;  // At least `n`.
  std::optional<uint64_t> seed;
  bool ignore_eos = false;
  Streaming streaming;             // Only if `best_of` is `n`.
  bool cache_prompt = true;        // It may read the prefix cache, and add to it.
  bool echo = false;               // Each choice begins with its prompt.
  std::optional<size_t> logprobs;  // Asks for each token's, and for so many of the likeliest.
  std::string model;               // A worker answers to any.
  std::string adapter;             // One that the worker has loaded. A server sets its own.
  model::Caller caller;            // Likewise.
  std::vector<std::string> warnings;
};

// A field that OpenAI defines and we lack is refused. Other unknown ones are named in a warning.
Result<CompletionRequest> ParseCompletionRequest(const Json& body);

struct CompletionUsage {
  size_t prompt_tokens = 0;
  size_t completion_tokens = 0;
};

// Asks a worker, with the errors of Predict(). `send` gets the answer: each chunk of a stream, or
// else the whole.
Result<CompletionUsage> Complete(const Endpoint& worker, const CompletionRequest& request,
                                 Seconds timeout, const net::Cancelled& cancelled,
                                 const SendEvent& send);

}  // namespace joust::wire
