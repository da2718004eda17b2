#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <span>

#include <vector>
#include "model/generation.h"
#include "runtime/backends/backend.h"

namespace joust::runtime {

// Draws the tokens of one candidate, in vLLM's order: penalties, temperature, min_p, top_k, top_p.
//
// The presence and frequency penalties count this candidate's own tokens. The repetition penalty
// counts the prompt too.
class Sampler {
 public:
  struct Draw {
    Token token;
    double log_probability;  // Under the distribution that it was drawn from.
  };

  // The random stream depends on `seed` and `index` alone. `banned` is sorted, and must outlive the
  // sampler.
  Sampler(const model::Sampling& settings, uint64_t seed, size_t index,
          std::span<const Token> prompt, std::span<const Token> banned);

  // Nothing if the logits are not finite.
  std::optional<Draw> Sample(std::span<const float> logits);

  // Whether the next draw needs no more than the `count` highest logits, since its top_k will be
  // among those after any penalty. Banned tokens among them leave it so many fewer.
  bool CanSampleFromTop(size_t count) const;
  std::optional<Draw> SampleFromTop(std::span<const Logit> top);

 private:
  size_t TopK() const;  // 0 for no limit.
  float Penalized(float logit, int count) const;
  std::vector<float> Penalize(std::span<const float> logits) const;
  std::optional<Draw> DrawFrom(std::vector<Logit> choices);

  model::Sampling settings_;
  std::mt19937_64 random_;
  std::span<const Token> banned_;
  // Of the tokens that a penalty applies to; 0 if only in the prompt.
  std::map<Token, int> counts_;
};

}  // namespace joust::runtime
