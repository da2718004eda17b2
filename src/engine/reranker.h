#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "engine/backend.h"
#include "engine/tokenizer.h"
#include "http/message.h"

namespace joust {

// Scores replies with a reward model: its one logit, or the second of two less the first.
//
// A causal model reads the context followed by the reply, and an encoder reads them as a pair. Old
// context makes way for the replies, at the same place for all of them.
class Reranker {
 public:
  struct Scores {
    std::string context;
    std::vector<double> rewards;
  };

  Reranker(std::unique_ptr<Backend> backend, Tokenizer tokenizer)
      : backend_(std::move(backend)), tokenizer_(std::move(tokenizer)) {}

  // Thread-safe; calls take turns.
  Result<Scores> Score(const Formatter& formatter, const Conversation& conversation,
                       size_t max_context_tokens, std::span<const std::string> replies,
                       const http::Cancelled& cancelled = {});

 private:
  Result<std::vector<double>> ScoreContinuations(const Prompt& context,
                                                 std::span<const std::string> replies,
                                                 const http::Cancelled& cancelled);
  Result<std::vector<double>> ScorePairs(const Tokens& context, std::span<const Tokens> replies,
                                         const http::Cancelled& cancelled);
  Result<> Run(std::span<const Step> steps, const http::Cancelled& cancelled,
               std::vector<double>& rewards);

  std::mutex mutex_;
  std::unique_ptr<Backend> backend_;
  Tokenizer tokenizer_;
};

}  // namespace joust
