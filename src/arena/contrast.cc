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
  constexpr double kAsGoodAsNormal = 1e6;  // Degrees of freedom.
  Cluster sums;
  for (const ScoredVote& vote : votes) AddExcess(vote, sums);
  return {sums.numerator / sums.denominator, 1 / sums.denominator, kAsGoodAsNormal};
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

// Banerjee's test, which keeps its level however few the clusters are. Welch's does not: a few that
// happen to agree get the degrees of freedom of the many.
bool AreApart(const Estimate& a, const Estimate& b, double tails) {
  // Most gaps need no critical value, which is slow to find and never below this.
  constexpr double kLeastCritical = 1.959;
  const double gap = std::abs(a.value - b.value);
  if (gap <= kLeastCritical * std::sqrt(a.variance + b.variance)) return false;
  const auto margin = [&](const Estimate& each) {
    return StudentCritical(each.degrees_of_freedom, tails) * std::sqrt(each.variance);
  };
  return gap > std::hypot(margin(a), margin(b));
}

bool HoldsInClusters(std::span<const ScoredVote> some, std::span<const ScoredVote> others,
                     ClusterMember key, double tails) {
  const uint32_t first = some.front().*key;
  const auto is_first = [&](const ScoredVote& vote) { return vote.*key == first; };
  if (std::ranges::all_of(some, is_first) && std::ranges::all_of(others, is_first)) return true;

  const Estimate a = ClusteredExcess(some, key);
  const Estimate b = ClusteredExcess(others, key);
  return a.degrees_of_freedom > 0 && b.degrees_of_freedom > 0 && AreApart(a, b, tails);
}

}  // namespace

double MeanScore(std::span<const ScoredVote> votes) {
  double total = 0;
  for (const ScoredVote& vote : votes) total += vote.score;
  return total / static_cast<double>(votes.size());
}

bool Differ(std::span<const ScoredVote> some, std::span<const ScoredVote> others,
            size_t comparisons) {
  const double tails = 0.05 / static_cast<double>(comparisons);
  return AreApart(IndependentExcess(some), IndependentExcess(others), tails) &&
         HoldsInClusters(some, others, &ScoredVote::voter, tails) &&
         HoldsInClusters(some, others, &ScoredVote::conversation, tails);
}

}  // namespace joust::arena
