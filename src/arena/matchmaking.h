#pragma once

#include <cstddef>
#include <cstdint>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "arena/estimates.h"
#include "base/names.h"

namespace joust::arena {

// Two different models out of `count`, which is at least 2. Every pair, and both ways of putting
// it on the screen, is equally likely.
std::pair<size_t, size_t> PickPair(size_t count, uint64_t seed);

enum class Pairing : uint8_t { kAdaptive, kUniform };
inline constexpr Names<Pairing, 2> kPairingNames{{"adaptive", "uniform"}};

struct MatchPolicy {
  Pairing pairing = Pairing::kAdaptive;
  size_t keep = 3;  // The rank of the cut, as in RetirementPolicy.

  // The shares are of all battles, and add up to 1 at most.
  double cut_share = 0.2;          // Sets one above the cut against any of those below it.
  double newcomer_share = 0.2;     // Sets a newcomer, while there is one, against the leader.
  double unjudged_share = 0.2;     // Is drawn as if there were no judge, which may be wrong.
  int64_t newcomer_battles = 100;  // The most that a model needs to be new no longer.
};

// Spends votes where they tell most about which candidate is best. It draws plausible ratings from
// the estimates twice: the best of the first draw meets the best of the others in the second.
//
// For k candidates, making one takes O(k^3) and a pick O(k^2). It keeps no reference to its
// arguments. Thread-safe.
class Matchmaker {
 public:
  // There are at least two candidates, all different. They need not have votes or estimates.
  Matchmaker(const RatingSnapshot& plain, const Estimates& estimates,
             std::span<const std::string> candidates, const MatchPolicy& policy = {});

  // The positions among the candidates of sides a and b. Either order is as likely as the other.
  std::pair<size_t, size_t> Pick(uint64_t seed) const;

 private:
  void FindCut(const Belief& belief, std::span<const int64_t> battles);
  void FindNewcomers(std::span<const int64_t> battles);
  std::pair<size_t, size_t> PickAdaptively(Random& random) const;

  MatchPolicy policy_;
  size_t count_;
  std::vector<RatingSampler> samplers_;  // With the judge, and without. None for uniform pairing.
  size_t cut_candidate_ = 0;             // The least tried of the top `keep`.
  std::vector<size_t> outsiders_;        // The candidates below those.
  std::vector<size_t> newcomers_;
};

}  // namespace joust::arena
