#pragma once

#include <span>

#include "control/store/store.h"

namespace joust::control {

// The reward models that submissions may name. Every developer sees and may use them all.
// Thread-safe.
class Rewards {
 public:
  static constexpr size_t kMostForOwner = 100;

  // `defaults` must outlive it.
  Rewards(Store& store, std::span<const std::string> defaults)
      : store_(store), defaults_(defaults) {}

  Result<model::TrainedReward> Add(const Principal& caller, model::TrainedReward reward);
  Result<model::TrainedReward> Get(const Principal& caller, const std::string& name);
  Result<std::vector<model::TrainedReward>> List(const Principal& caller);
  // For its owner or an admin, once no submission with files and no running trial names it.
  Result<model::TrainedReward> Delete(const Principal& caller, const std::string& name);

  std::span<const std::string> defaults() const { return defaults_; }  // What `default` tries.

 private:
  Store& store_;
  std::span<const std::string> defaults_;
};

}  // namespace joust::control
