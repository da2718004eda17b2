#include "arena/contrast.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <vector>

#include "base/stats/distributions.h"
#include "base/stats/ratio.h"

namespace joust::arena {
namespace {

using ClusterMember = uint32_t ScoredVote::*;

// The ratio of the two sums is how far the votes exceed what was expected, in log odds.
void AddExcess(const ScoredVote& vote, Cluster& sums) {
  constexpr double kLeastInformation = 1e-6;
  sums.numerator += vote.score - vote.expected;
  sums.denominator += std::max(kLeastInformation, vote.expected * (1 - vote.expected));
}

Estimate IndependentExcess(std::span<const ScoredVote> votes) {
  Cluster sums;
  for (const ScoredVote& vote : votes) AddExcess(vote, sums);
  return {sums.numerator / sums.denominator, 1 / sums.denominator};
}

Estimate ClusteredExcess(std::span<const ScoredVote> votes, ClusterMember key) {
  std::vector<Cluster> clusters;
  std::map<uint32_t, Cluster> shared;
  for (const ScoredVote& vote : votes) {
    AddExcess(vote, vote.*key == 0 ? clusters.emplace_back() : shared[vote.*key]);
  }
  clusters.append_range(std::views::values(shared));
  return EstimateRatio(clusters).value_or(Estimate());
}

bool Exceeds(double gap, double variance, double degrees_of_freedom, double tails) {
  return std::abs(gap) > StudentCritical(degrees_of_freedom, tails) * std::sqrt(variance);
}

bool HoldsInClusters(std::span<const ScoredVote> some, std::span<const ScoredVote> others,
                     ClusterMember key, double tails) {
  const uint32_t first = some.front().*key;
  const auto is_first = [&](const ScoredVote& vote) { return vote.*key == first; };
  if (std::ranges::all_of(some, is_first) && std::ranges::all_of(others, is_first)) return true;

  const Estimate a = ClusteredExcess(some, key);
  const Estimate b = ClusteredExcess(others, key);
  const double fewest = std::min(a.degrees_of_freedom, b.degrees_of_freedom);
  if (fewest == 0) return false;
  const Estimate gap = Difference(a, b);
  return Exceeds(gap.value, gap.variance, std::max(gap.degrees_of_freedom, fewest), tails);
}

}  // namespace

double MeanScore(std::span<const ScoredVote> votes) {
  double total = 0;
  for (const ScoredVote& vote : votes) total += vote.score;
  return total / static_cast<double>(votes.size());
}

bool Differ(std::span<const ScoredVote> some, std::span<const ScoredVote> others,
            size_t comparisons) {
  constexpr double kAsGoodAsNormal = 1e6;  // Degrees of freedom.
  const double tails = 0.05 / static_cast<double>(comparisons);
  const Estimate gap = Difference(IndependentExcess(some), IndependentExcess(others));
  return Exceeds(gap.value, gap.variance, kAsGoodAsNormal, tails) &&
         HoldsInClusters(some, others, &ScoredVote::voter, tails) &&
         HoldsInClusters(some, others, &ScoredVote::conversation, tails);
}

}  // namespace joust::arena
