#pragma once

#include "control/deploy/deployer.h"
#include "control/pipeline/options.h"
#include "control/service/arena_options.h"
#include "control/service/leaderboard.h"

namespace joust::control {

// Loads the deployed submissions that have been unloaded: those that someone waits for, those that
// there is room for, and now and then the one whose votes the ratings need. For one thread.
class Rotation {
 public:
  // All that it is given but the policy must outlive it.
  Rotation(Store& store, Deployer& deployer, Leaderboard& leaderboard,
           const PipelineOptions& options, arena::MatchPolicy matching)
      : store_(store),
        deployer_(deployer),
        leaderboard_(leaderboard),
        options_(options),
        matching_(matching) {}

  // `battles` is how many this server has held so far. Returns whether it has loaded any.
  Result<bool> Advance(uint64_t battles);

 private:
  Result<bool> LoadWhatIsDue(std::span<const Submission> serving);
  Result<bool> SwapOne(std::span<const Submission> serving);
  Result<bool> Load(const std::string& id, const Capacity& capacity,
                    const std::string& spared = "");

  Store& store_;
  Deployer& deployer_;
  Leaderboard& leaderboard_;
  const PipelineOptions& options_;
  arena::MatchPolicy matching_;
  uint64_t battles_at_swap_ = 0;
};

}  // namespace joust::control
