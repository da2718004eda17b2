#pragma once

#include <cstdint>
#include <string>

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

  bool operator==(const Weights&) const = default;
};

struct WorkerSpec {
  std::string name;
  Weights weights;
  uint64_t memory = 0;       // The bytes that it is expected to take.
  model::Upstream upstream;  // Of a hosted model. It is not stored with the rest.

  bool operator==(const WorkerSpec&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"name"}, self.name);
    visit({"model"}, self.weights.model);
    visit({"reward"}, self.weights.reward);
    visit({"guard"}, self.weights.guard);
    visit({.key = "judge", .omit_if_zero = true}, self.weights.judge);
    visit({"memory"}, self.memory);
  }
};

// Equal weights give the same worker.
WorkerSpec SpecFor(const Weights& weights, uint64_t memory = 0);

}  // namespace joust::control
