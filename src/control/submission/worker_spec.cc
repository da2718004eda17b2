#include "control/submission/worker_spec.h"

#include "base/hash.h"

namespace joust::control {

WorkerSpec SpecFor(const Weights& weights, uint64_t memory) {
  const std::string context = weights.on_vllm() ? std::to_string(weights.vllm_context) : "";
  const std::string digest = Sha256(WriterOf(weights) + context + weights.hosted + "/" +
                                    weights.reward + weights.guard + weights.judge);
  std::string_view kind = "worker";
  if (!weights.guard.empty()) kind = "guard";
  if (!weights.judge.empty()) kind = "judge";
  return {fmt::format("{}-{}", kind, digest.substr(0, 12)), weights, memory};
}

std::string WriterOf(const Weights& weights) {
  if (!weights.on_vllm()) return weights.model;
  return fmt::format("{} at {}", weights.model,
                     model::kQuantizationNames[weights.vllm_quantization]);
}

}  // namespace joust::control
