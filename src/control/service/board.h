#pragma once

#include <mutex>

#include "arena/estimates.h"
#include "arena/outlook.h"
#include "arena/style_control.h"

namespace joust::control {

// The ratings at one moment. Threads may share its const methods.
class Board {
 public:
  struct Inputs {
    std::vector<arena::PairTally> tallies;  // Sorted.
    std::vector<arena::LengthTally> by_length;
    std::optional<arena::Anchor> anchor;
    std::shared_ptr<const arena::Clustering> clustering;  // Or null.
    std::vector<std::string> entrants;                    // Those that can be chosen.
    std::map<std::string, arena::Prior> priors;
  };

  Board(Time now, Inputs inputs);

  // The votes between two models on either side of the screen, with `a` as side a.
  arena::PairTally Between(const std::string& a, const std::string& b) const;
  // By how many points a is ahead of b, if votes link them.
  std::optional<arena::Rating> Lead(const std::string& a, const std::string& b) const;

  std::optional<Estimate> EstimateOf(const std::string& id) const;
  // These two are worked out when first asked for. Both are about the entrants.
  std::optional<double> ChanceOfBest(const std::string& id) const;
  const Json& outlook() const;  // As arena::DescribeOutlook() gives it. Null without an entrant.

  Time fitted;
  std::vector<arena::PairTally> tallies;
  arena::RatingSnapshot plain;
  arena::ControlledRatings controlled;
  arena::Estimates estimates;  // The entrants come first.

 private:
  arena::Belief BeliefAboutEntrants() const;
  const arena::Outlook& Sampled() const;

  std::vector<std::string> entrants_;
  std::vector<Estimate> scaled_;
  mutable std::once_flag sampling_;
  mutable arena::Outlook sampled_;
  mutable std::once_flag describing_;
  mutable std::shared_ptr<const Json> described_;
};

}  // namespace joust::control
