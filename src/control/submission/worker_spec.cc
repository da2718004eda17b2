#include "control/submission/worker_spec.h"

#include "base/hash.h"

namespace joust::control {

WorkerSpec SpecFor(const Weights& weights, uint64_t memory) {
  const std::string digest =
      Sha256(weights.model + weights.hosted + "/" + weights.reward + weights.guard + weights.judge);
  std::string_view kind = "worker";
  if (!weights.guard.empty()) kind = "guard";
  if (!weights.judge.empty()) kind = "judge";
  return {fmt::format("{}-{}", kind, digest.substr(0, 12)), weights, memory};
}

}  // namespace joust::control
