// Reads and fits the files of `joust rate`.
#pragma once

#include "arena/battle.h"
#include "front/cli/rate.h"

namespace joust::front {

struct FittedVotes {
  std::vector<arena::PairTally> tallies;  // Of the votes that count.
  arena::RatingSnapshot snapshot;         // It has a rating, and the anchor if there is one.
};

// It screens and clusters as the options ask, and logs whom it leaves out.
Result<FittedVotes> FitVotes(const RateOptions& options);

// There is at least one, and with `votes` they name few enough models for an estimate.
Result<std::vector<arena::PairTally>> ReadVerdicts(const RateOptions& options,
                                                   std::span<const arena::PairTally> votes);

}  // namespace joust::front
