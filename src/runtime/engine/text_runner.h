// Runs a model over one text at a time, for a guard or a judge.
#pragma once

#include <algorithm>
#include <mutex>
#include <span>
#include <vector>

#include "net/message.h"
#include "runtime/engine/loaded_model.h"

namespace joust::runtime {

// Thread-safe; calls take turns.
class TextRunner {
 public:
  // `max_tokens` bounds the time and the memory that one text takes.
  TextRunner(LoadedModel model, size_t max_tokens)
      : model_(std::move(model)), max_tokens_(max_tokens), last_(*model_.backend) {}

  const ModelTraits& traits() const { return model_.backend->traits(); }
  const Tokenizer& tokenizer() const { return model_.tokenizer; }

  size_t limit() const { return std::min(traits().context_length, max_tokens_); }

  // The logits for a text of 1 to limit() tokens, all finite. A causal model skips what the text
  // begins with in common with the last one, so give texts that begin alike in a row.
  // kCancelled if `cancelled` says so, and kInternal if a logit is not finite.
  Result<std::vector<float>> Run(std::span<const Token> text, const net::Cancelled& cancelled);

 private:
  size_t ReusableLength(std::span<const Token> text) const;

  std::mutex mutex_;
  LoadedModel model_;
  size_t max_tokens_;
  Tokens last_tokens_;
  Sequence last_;
};

// Stretches of `size` tokens that cover all of them, and overlap so that no phrase is seen only in
// halves. A text that fits, even an empty one, is one window.
std::vector<std::span<const Token>> Windows(std::span<const Token> tokens, size_t size);

std::vector<double> Softmax(std::span<const float> logits);

}  // namespace joust::runtime
