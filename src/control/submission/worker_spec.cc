#include "control/submission/worker_spec.h"

#include "base/hash.h"

namespace joust::control {
namespace {

std::string BaseWriterOf(const Weights& weights) {
  if (!weights.on_vllm()) return weights.model;
  return fmt::format("{} at {}", weights.model,
                     model::kQuantizationNames[weights.vllm_quantization]);
}

std::string_view KindOfWorker(const Weights& weights) {
  if (!weights.judge.empty()) return "judge";
  if (!weights.guard.empty()) return "guard";
  const bool only_scores =
      weights.model.empty() && weights.hosted.empty() && !weights.reward.empty();
  return only_scores ? "reward" : "worker";
}

}  // namespace

WorkerSpec SpecFor(const Weights& weights, uint64_t memory) {
  WorkerSpec spec{.weights = weights, .memory = memory};
  Weights& own = spec.weights;
  if (std::exchange(own.shares_reward, false))
    spec.shared_reward = SharedReward{std::exchange(own.reward, "")};
  std::string engine = own.on_vllm() ? std::to_string(own.vllm_context) : "";
  if (own.vllm_takes_adapters) engine += " with adapters";
  const std::string digest =
      Sha256(BaseWriterOf(own) + engine + own.hosted + "/" + own.reward + own.guard + own.judge);
  spec.name = fmt::format("{}-{}", KindOfWorker(own), digest.substr(0, 12));
  return spec;
}

std::optional<WorkerSpec> RewardWorkerOf(const WorkerSpec& spec) {
  return spec.shared_reward.transform([](const SharedReward& reward) {
    WorkerSpec worker = SpecFor({.reward = reward.artifact}, reward.memory);
    worker.scorer_memory = reward.scorer_memory;
    return worker;
  });
}

std::vector<WorkerSpec> WithRewardWorkers(std::span<const WorkerSpec> specs) {
  std::vector<WorkerSpec> all;
  for (const WorkerSpec& spec : specs) {
    all.push_back(spec);
    if (std::optional<WorkerSpec> reward = RewardWorkerOf(spec)) all.push_back(*std::move(reward));
  }
  return all;
}

std::vector<std::string> ArtifactsOf(const Weights& weights) {
  std::vector names{weights.model, weights.adapter, weights.reward};
  std::erase(names, "");
  return names;
}

std::string WriterOf(const Weights& weights) { return BaseWriterOf(weights) + weights.adapter; }

}  // namespace joust::control
