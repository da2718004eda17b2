#pragma once

#include <cstdint>
#include <string>

#include <optional>
#include "base/field.h"
#include "model/model_ref.h"
#include "model/upstream.h"

namespace joust::control {

// The converted files that a worker loads. Submissions with equal weights share a worker.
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

  bool on_vllm() const { return vllm_context > 0; }

  // Stored beside the artifacts' names.
  void VisitVllmFields(this auto& self, auto&& visit) {
    visit({.key = "vllm_context", .omit_if_zero = true}, self.vllm_context);
    visit({.key = "vllm_profile", .choices = model::kQuantizationNames.names, .omit_if_zero = true},
          self.vllm_quantization);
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

struct WorkerSpec {
  std::string name;
  Weights weights;
  uint64_t memory = 0;       // The bytes that it is expected to take.
  model::Upstream upstream;  // Of a hosted model. It is not stored with the rest.
  // Two parts of `memory`: vLLM's, and that of a reward model, guard or judge that can use a GPU.
  std::optional<VllmDemand> vllm;
  uint64_t scorer_memory = 0;

  bool operator==(const WorkerSpec&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"name"}, self.name);
    visit({"model"}, self.weights.model);
    visit({"reward"}, self.weights.reward);
    visit({"guard"}, self.weights.guard);
    visit({.key = "judge", .omit_if_zero = true}, self.weights.judge);
    visit({"memory"}, self.memory);
    self.weights.VisitVllmFields(visit);
    visit({"vllm"}, self.vllm);
    visit({.key = "scorer_memory", .omit_if_zero = true}, self.scorer_memory);
  }
};

// Equal weights give the same worker.
WorkerSpec SpecFor(const Weights& weights, uint64_t memory = 0);

// Equal for two models that write the same candidates. Not for a hosted model.
std::string WriterOf(const Weights& weights);

}  // namespace joust::control
