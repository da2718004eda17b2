#pragma once

#include <memory>

#include "runtime/engine/reranker.h"
#include "wire/score.h"

namespace joust::runtime {

// A reward model for live and background requests, of which neither waits for the other.
// Thread-safe.
class Scorer {
 public:
  // A causal model keeps up to `idle_limit` tokens of the live requests' contexts.
  Scorer(LoadedModel reward, size_t idle_limit, std::shared_ptr<Traffic> traffic)
      : traffic_(std::move(traffic)),
        gpus_(reward.gpus),
        background_(reward.YieldingTo(traffic_)),
        live_(std::move(reward), idle_limit) {}

  const std::vector<model::Gpu>& gpus() const { return gpus_; }

  // With the errors of Reranker::Score().
  Result<wire::Scores> Score(const wire::ScoreRequest& request, const net::Cancelled& cancelled);

 private:
  std::shared_ptr<Traffic> traffic_;
  std::vector<model::Gpu> gpus_;
  Reranker background_;
  Reranker live_;
};

}  // namespace joust::runtime
