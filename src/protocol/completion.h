// OpenAI's /v1/completions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/json.h"
#include "domain/generation.h"

namespace joust {

struct CompletionRequest {
  using Input = std::variant<std::string, std::vector<int32_t>>;

  std::vector<Input> prompts;  // Each gets `n` choices.
  Sampling sampling{.top_k = 0};
  std::vector<std::string> stop;
  size_t max_tokens = 16;
  size_t n = 1;
  size_t best_of = 1;  // At least `n`.
  std::optional<uint64_t> seed;
  bool ignore_eos = false;
};

struct Completion {
  struct Choice {
    std::string text;
    bool hit_limit = false;
  };

  std::string model;
  std::vector<Choice> choices;
  size_t prompt_tokens = 0;
  size_t completion_tokens = 0;
};

// Fields that OpenAI does not define are ignored. One that it defines and we lack is refused.
Result<CompletionRequest> ParseCompletionRequest(const Json& body);
Json ToJson(const Completion& completion);

}  // namespace joust
