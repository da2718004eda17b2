#pragma once

#include <cstdint>
#include <string>

#include <optional>
#include <span>
#include <vector>
#include "base/field.h"
#include "model/model_ref.h"
#include "model/upstream.h"

namespace joust::control {

// The converted files that a submission needs. Those with equal weights share a worker, whatever
// their adapters, and whatever their reward models if these have workers of their own.
struct Weights {
  std::string model;
  std::string reward;  // Empty without a reward model.
  std::string guard;   // A guard has a worker to itself.
  // In place of `model`: the id of a hosted model's submission, whose key no other may use.
  std::string hosted;
  std::string judge;  // It too has a worker to itself.
  // If `model` is a checkpoint for vLLM: the tokens of its context, and how it holds the weights.
  size_t vllm_context = 0;
  model::Quantization vllm_quantization = model::Quantization::kQ8;

  bool vllm_takes_adapters = false;
  std::string adapter;         // For `model`, which is then its base.
  bool shares_reward = false;  // `reward` has a worker to itself.

  bool on_vllm() const { return vllm_context > 0; }

  // Stored beside the artifacts' names.
  void VisitOptionalFields(this auto& self, auto&& visit) {
    visit({.key = "vllm_context", .omit_if_zero = true}, self.vllm_context);
    visit({.key = "vllm_profile", .choices = model::kQuantizationNames.names, .omit_if_zero = true},
          self.vllm_quantization);
    visit({.key = "vllm_takes_adapters", .omit_if_zero = true}, self.vllm_takes_adapters);
    visit({.key = "adapter_artifact", .omit_if_zero = true}, self.adapter);
    visit({.key = "shares_reward", .omit_if_zero = true}, self.shares_reward);
  }

  bool operator==(const Weights&) const = default;
};

// What vLLM needs of its devices, in bytes. GPUs divide the weights and the cache between them.
struct VllmDemand {
  uint64_t weights = 0;
  uint64_t cache = 0;
  uint64_t overhead = 0;         // On each of them.
  uint64_t attention_heads = 0;  // Each must get as many.

  bool operator==(const VllmDemand&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"weights"}, self.weights);
    visit({"cache"}, self.cache);
    visit({"overhead"}, self.overhead);
    visit({"attention_heads"}, self.attention_heads);
  }
};

// A reward model in a worker of its own, which scores the candidates of any number of others.
struct SharedReward {
  std::string artifact;
  uint64_t memory = 0;  // These two as in WorkerSpec.
  uint64_t scorer_memory = 0;

  bool operator==(const SharedReward&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"artifact"}, self.artifact);
    visit({"memory"}, self.memory);
    visit({"scorer_memory"}, self.scorer_memory);
  }
};

// A worker, as one of the submissions that share it needs it.
struct WorkerSpec {
  std::string name;
  Weights weights;           // Only those that this worker loads.
  uint64_t memory = 0;       // The bytes that it is expected to take.
  model::Upstream upstream;  // Of a hosted model. It is not stored with the rest.
  // Two parts of `memory`: vLLM's, and that of a reward model, guard or judge that can use a GPU.
  std::optional<VllmDemand> vllm;
  uint64_t scorer_memory = 0;
  uint64_t spare_cache = 0;  // A third part, which it can do without to fit on a GPU.
  // These two come on top of `memory`.
  uint64_t adapter_memory = 0;
  std::optional<SharedReward> shared_reward;
  bool expects_background = false;  // It is sent no live request.

  bool operator==(const WorkerSpec&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"name"}, self.name);
    visit({"model"}, self.weights.model);
    visit({"reward"}, self.weights.reward);
    visit({"guard"}, self.weights.guard);
    visit({.key = "judge", .omit_if_zero = true}, self.weights.judge);
    visit({"memory"}, self.memory);
    self.weights.VisitOptionalFields(visit);
    visit({"vllm"}, self.vllm);
    visit({.key = "scorer_memory", .omit_if_zero = true}, self.scorer_memory);
    visit({.key = "spare_cache", .omit_if_zero = true}, self.spare_cache);
    visit({.key = "adapter_memory", .omit_if_zero = true}, self.adapter_memory);
    visit({"shared_reward"}, self.shared_reward);
    visit({.key = "expects_background", .omit_if_zero = true}, self.expects_background);
  }
};

// Equal weights give the same worker.
WorkerSpec SpecFor(const Weights& weights, uint64_t memory = 0);

// The worker of its shared reward model, if it has one.
std::optional<WorkerSpec> RewardWorkerOf(const WorkerSpec& spec);
// The specs, and after each the worker of its shared reward model.
std::vector<WorkerSpec> WithRewardWorkers(std::span<const WorkerSpec> specs);

// The names of those that it has of model, adapter and reward model.
std::vector<std::string> ArtifactsOf(const Weights& weights);

// Equal for two models that write the same candidates. Not for a hosted model.
std::string WriterOf(const Weights& weights);

}  // namespace joust::control
