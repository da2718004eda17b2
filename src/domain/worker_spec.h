#pragma once

#include <cstdint>
#include <string>

#include "domain/model_ref.h"
#include "domain/upstream.h"

namespace joust {

// Reward models and guards only judge, and at 8 bits they do so twice as fast as at 16.
inline constexpr Profile kJudgeProfile = Profile::kQ8;

// The converted files that a worker loads. Submissions with equal weights share a worker.
struct Weights {
  std::string model;
  std::string reward;  // Empty without a reward model.
  std::string guard;   // A guard has a worker to itself.
  // In place of `model`: the id of a hosted model's submission, whose key no other may use.
  std::string hosted;

  bool operator==(const Weights&) const = default;
};

struct WorkerSpec {
  std::string name;
  Weights weights;
  uint64_t memory = 0;  // The bytes that it is expected to take.
  Upstream upstream;    // Of a hosted model. It is not stored with the rest.

  bool operator==(const WorkerSpec&) const = default;
};

// Equal weights give the same worker.
WorkerSpec SpecFor(const Weights& weights, uint64_t memory = 0);

}  // namespace joust
