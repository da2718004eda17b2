#include "runtime/engine/text_runner.h"

#include <algorithm>
#include <cmath>

namespace joust::runtime {
namespace {

Result<std::span<const float>> Append(Backend& backend, const Sequence& sequence,
                                      std::span<const Token> tokens,
                                      const net::Cancelled& cancelled) {
  const size_t chunk = backend.traits().causal ? backend.limits().prefill : tokens.size();
  std::span<const float> logits;
  while (!tokens.empty()) {
    if (cancelled && cancelled()) return Fail(Code::kCancelled, "The request was cancelled.");
    const size_t count = std::min(chunk, tokens.size());
    const Step step{sequence.id(), tokens.first(count), count == tokens.size()};
    logits = JOUST_TRY(backend.Forward({&step, 1}));
    tokens = tokens.subspan(count);
  }
  return logits;
}

}  // namespace

size_t TextRunner::ReusableLength(std::span<const Token> text) const {
  const bool forks_in_part = traits().causal && model_.backend->idle_limit() > 0;
  if (!forks_in_part) return 0;
  const size_t common = std::ranges::mismatch(text, last_tokens_).in1 - text.begin();
  return std::min(common, text.size() - 1);  // The last token gives the output.
}

Result<std::vector<float>> TextRunner::Run(std::span<const Token> text,
                                           const net::Cancelled& cancelled) {
  const std::scoped_lock lock(mutex_);
  const size_t reused = ReusableLength(text);
  last_ = reused > 0 ? last_.Fork(reused) : Sequence(*model_.backend);
  last_tokens_.clear();  // After a failure, nothing is reused.
  const std::span<const float> logits =
      JOUST_TRY(Append(*model_.backend, last_, text.subspan(reused), cancelled));
  last_tokens_.assign_range(text);
  if (!std::ranges::all_of(logits, [](float logit) { return std::isfinite(logit); })) {
    return Fail(Code::kInternal, "The model's output is not finite. Try another checkpoint.");
  }
  return std::vector(std::from_range, logits);
}

std::vector<std::span<const Token>> Windows(std::span<const Token> tokens, size_t size) {
  std::vector<std::span<const Token>> windows;
  for (size_t start = 0; start + size < tokens.size(); start += size - size / 8) {
    windows.push_back(tokens.subspan(start, size));
  }
  windows.push_back(tokens.last(std::min(size, tokens.size())));
  return windows;
}

std::vector<double> Softmax(std::span<const float> logits) {
  const double largest = std::ranges::max(logits);
  std::vector<double> shares;
  shares.reserve(logits.size());
  double sum = 0;
  for (const float logit : logits) sum += shares.emplace_back(std::exp(logit - largest));
  for (double& share : shares) share /= sum;
  return shares;
}

}  // namespace joust::runtime
