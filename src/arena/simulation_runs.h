// What the simulations have in common. For this folder only.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "arena/simulation.h"
#include "base/statistics.h"

namespace joust::arena {

// Calls `run` with the number of each of the simulation's runs, and randomness of its own.
void ForEachRun(const Simulation& simulation, const std::function<void(size_t, Random)>& run);

template <typename T>
std::vector<T> RunAll(const Simulation& simulation, const std::function<T(Random)>& run) {
  std::vector<T> results(simulation.runs);
  ForEachRun(simulation, [&](size_t number, Random random) { results[number] = run(random); });
  return results;
}

double MeanOf(const auto& runs, const auto& measure) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), measure);
  return Mean(values);
}

// Best first, with a mean of zero.
std::vector<double> DrawTrueRatings(size_t count, double spread, Random& random);

MatchPolicy MatchPolicyOf(const Simulation& simulation);

}  // namespace joust::arena
