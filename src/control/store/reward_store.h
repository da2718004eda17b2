#pragma once

#include <vector>

#include "base/result.h"
#include "model/reward_head.h"

namespace joust::control {

// The part of the Store that holds trained reward models. They never change.
class RewardStore {
 public:
  virtual ~RewardStore() = default;

  virtual Result<> Add(const model::TrainedReward& reward) = 0;  // kConflict if the name is taken.
  virtual Result<model::TrainedReward> Get(const std::string& name) = 0;  // Or kNotFound.
  virtual Result<std::vector<model::TrainedReward>> List() = 0;           // Oldest first.
  virtual Result<size_t> CountOf(const std::string& owner) = 0;
  virtual Result<> Remove(const std::string& name) = 0;
};

}  // namespace joust::control
