// Measures what a team relies on when it decides: the pick, the screening and the champion.
#pragma once

#include <optional>
#include <vector>

#include "arena/simulation.h"

namespace joust::arena {

// What is known of the simulated models before the first vote.
struct Foreknowledge {
  std::optional<double> judge;     // The correlation of a judge's scores with the true ratings.
  bool judge_misses_best = false;  // It puts the truly best model last.
  // Each factor's number of levels. There is then a model for each combination.
  std::vector<size_t> grid;
  double interactions = 10;  // The part of the spread that the factors' effects do not explain.
};

// The pick is the model with the highest estimate. All but the first two are means over the runs,
// at the last vote.
struct SelectionReport {
  // From then on, the pick was within kNegligibleLoss of the best in kSettledChance of the runs.
  std::optional<int64_t> votes_needed;
  // The share of good picks once the votes were in that VotesToSettle() asked for after the first
  // tenth, or at the end if that came first.
  double good_when_forecast = 0;
  double good_picks = 0;
  double claimed = 0;          // The chance of a good pick that the outlook gave.
  double coverage = 0;         // The share of the estimates' 95% intervals that hold the truth.
  double overrated = 0;        // The pick's estimate less its true rating.
  double plain_overrated = 0;  // The same for the leader of the plain fit.
};

SelectionReport SimulateSelection(const Simulation& simulation, const Foreknowledge& known,
                                  int64_t votes);

// Means over the runs. The ring votes for the median model.
struct RingReport {
  double error = 0;           // That model's rating less its true one.
  double first = 0;           // The share of runs in which it leads.
  double ring_flagged = 0;    // The share of the ring's accounts.
  double honest_flagged = 0;  // The share of the regulars.
};

// The electorate has regulars.
RingReport SimulateRing(const Simulation& simulation, int64_t votes, bool screens);

struct ChampionReport {
  double changed = 0;    // The share of runs in which the champion changed at all,
  double took_over = 0;  // and in which the newcomer became champion.
  // The median of the arena's votes until then, and of the newcomer's own, if it did in most runs.
  std::optional<double> votes;
  std::optional<double> battles;
};

// All models but one are equal, and play half of `votes` with the first as champion. Then the last
// joins, `lead` points better, and all play `votes` more. None is retired.
ChampionReport SimulateChampion(const Simulation& simulation, int64_t votes, double lead);

}  // namespace joust::arena
