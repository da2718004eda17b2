// Which deployed models have lost for good.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arena/evidence.h"
#include "base/names.h"

namespace joust::arena {

struct RetirementPolicy {
  size_t keep = 3;  // At least 1. The cut is the rating of the deployed model with this rank.
  int64_t battle_cap = 7000;
  double alpha = 0.025;  // The chance of ever finding a model below one that is no better.
  Quorum quorum;
};

enum class RetirementOutcome : uint8_t {
  kIncomparable,  // It has no votes, or its place depends on models that none link it to.
  kInTop,
  kExempt,
  kUndecided,
  kBelowCut,  // Retire it.
  kAtCap,     // Likewise.
};
inline constexpr Names<RetirementOutcome, 6> kRetirementOutcomeNames{
    {"incomparable", "in_top", "exempt", "undecided", "below_cut", "at_cap"}};

// How a model outside the top compares with the cut.
struct GapToCut {
  std::string cut_id;
  double cut = 0;
  double gap = 0;  // The cut less its rating.
  double se = 0;   // Of the gap.

  // The odds that the votes give for its being below the cut. Reaching 1 / alpha is the same as a
  // confidence sequence for the gap leaving zero.
  double evidence = 0;
};

struct RetirementDecision {
  std::string id;
  RetirementOutcome outcome = RetirementOutcome::kIncomparable;
  std::optional<Rating> rating;
  size_t rank = 0;  // From 1, among the deployed models of its group. Equals share one.
  std::optional<GapToCut> shortfall;
  std::string objection;    // The quorum's, if only that keeps it undecided.
  std::string explanation;  // Whole sentences with these figures, for the log.

  bool retire() const {
    return outcome == RetirementOutcome::kBelowCut || outcome == RetirementOutcome::kAtCap;
  }
};

// One decision for each of `deployed`, in that order. It may be asked after every vote, as
// alpha allows for any number of looks.
//
// A model goes once `keep` deployed models of its group are each above it beyond doubt. At the cap
// it is enough that they are rated above it and have reached the cap too, so that a newcomer's
// lucky start unseats nobody. It and they need a quorum. The snapshot's anchor and the `exempt`
// hold their ranks and never go.
std::vector<RetirementDecision> DecideRetirements(const RatingSnapshot& snapshot,
                                                  std::span<const std::string> deployed,
                                                  std::span<const std::string> exempt,
                                                  const RetirementPolicy& policy = {});

}  // namespace joust::arena
