// Measures the matchmaker, the intervals and the retirement rule against simulated voters.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "arena/matchmaking.h"
#include "arena/retirement.h"
#include "arena/simulated_voters.h"

namespace joust::arena {

// Results depend on the seed, and not on the threads. A seed gives the same true ratings under
// every policy.
struct Simulation {
  size_t models = 20;
  double spread = 30;  // The standard deviation of the true ratings.
  Electorate electorate;
  int64_t refit = 100;  // Votes from one fit, and one look at retirement, to the next.
  size_t runs = 1000;
  uint64_t seed = 1;
  size_t threads = 1;
  Pairing pairing = Pairing::kAdaptive;
  RetirementPolicy retirement;
  // These two are for SimulateSelection().
  size_t loaded = 0;  // If it is not 0, so many fit in memory, and they take turns.
  double drift = 0;   // The standard deviation of a true rating's steady change from the first vote
                      // to the last.
};

// The leaderboard after some votes, as means over the runs.
struct RankingReport {
  int64_t votes = 0;
  double found_best = 0;     // The share of runs in which the truly best model leads.
  double coverage = 0;       // The share of 95% intervals that hold the true rating.
  double rank_coverage = 0;  // The share of rank ranges that hold the true rank.
  double best_margin = 0;    // Half the width of the truly best model's interval.
  double rest_margin = 0;    // Likewise for the others.
};

// All models start together, and none is retired. Reports at each of the ascending `checkpoints`.
std::vector<RankingReport> SimulateRanking(const Simulation& simulation,
                                           std::span<const int64_t> checkpoints);

enum class Entry : uint8_t {
  kTogether,  // The probe is one of the models, and none has a vote.
  kNewcomer,  // The probe joins the best `keep` of the others, which have the cap's battles each.
};

// What became of one model, the probe, as means over the runs.
struct RetirementReport {
  double below_cut = 0;  // The share of runs in which it was retired on evidence.
  double at_cap = 0;
  double kept = 0;
  double battles = 0;  // Its own, until it was retired or only `keep` models were left.
  double votes = 0;    // The whole arena's, from its entry until then.
};

// The probe's true rating is `gap` below the cut that the others set. `models` is above `keep`.
RetirementReport SimulateRetirement(const Simulation& simulation, Entry entry, double gap);

}  // namespace joust::arena
