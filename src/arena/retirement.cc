#include "arena/retirement.h"

#include <fmt/format.h>

#include <algorithm>

#include <cassert>
#include <cmath>

namespace joust::arena {
namespace {

struct Deployed {
  const std::string* id;
  const Rating* rating;
};

// A deployed model that is rated above the one in question.
struct BetterModel {
  Deployed model;
  double gap;
  double variance;
  double evidence;
  double design_effect;
};

// `ranked` is best first, and so is the result.
std::vector<BetterModel> Superiors(const RatingSnapshot& snapshot, const Rating& rating,
                                   std::span<const Deployed> ranked) {
  constexpr double kRounding = 1e-6;  // Ratings that differ by less are equal.
  std::vector<BetterModel> superiors;
  for (const Deployed& other : ranked) {
    const double gap = other.rating->rating - rating.rating;
    if (other.rating->group != rating.group || gap < kRounding) continue;
    const double variance = snapshot.DifferenceVariance(*other.rating, rating);
    superiors.push_back({other, gap, variance, Evidence(gap, variance),
                         snapshot.DesignEffect(*other.rating, rating)});
  }
  return superiors;
}

// Being below the cut takes `keep` better models, so the weakest case of the strongest counts.
GapToCut MeasureShortfall(std::vector<BetterModel> superiors, size_t keep) {
  const BetterModel cut = superiors[keep - 1];
  std::ranges::sort(superiors, std::greater(), &BetterModel::evidence);
  return {.cut_id = *cut.model.id,
          .cut = cut.model.rating->rating,
          .gap = cut.gap,
          .se = std::sqrt(cut.variance),
          .evidence = superiors[keep - 1].evidence};
}

// Battles count towards the cap only while they are nearly independent. Otherwise one voter's
// opinion could be most of the gap.
bool LosesAtCap(const Rating& rating, std::span<const BetterModel> superiors,
                const RetirementPolicy& policy) {
  constexpr double kLargestDesignEffect = 2;
  const size_t proven = std::ranges::count_if(superiors, [&](const BetterModel& other) {
    return other.evidence >= 1 / policy.alpha ||
           (other.model.rating->battles >= policy.battle_cap &&
            other.design_effect <= kLargestDesignEffect);
  });
  return rating.battles >= policy.battle_cap && proven >= policy.keep;
}

RetirementOutcome Compare(const Rating& rating, std::span<const BetterModel> superiors,
                          const RetirementPolicy& policy) {
  const size_t beyond_doubt = std::ranges::count_if(
      superiors, [&](const BetterModel& other) { return other.evidence >= 1 / policy.alpha; });
  if (beyond_doubt >= policy.keep) return RetirementOutcome::kBelowCut;
  return LosesAtCap(rating, superiors, policy) ? RetirementOutcome::kAtCap
                                               : RetirementOutcome::kUndecided;
}

// The loser needs a quorum, and so do the models that it loses to.
void RequireQuorum(RetirementDecision& decision, const Rating& rating,
                   std::vector<BetterModel> superiors, const RetirementPolicy& policy) {
  std::optional<std::string> of_rival;
  std::erase_if(superiors, [&](const BetterModel& other) {
    const auto objection =
        policy.quorum.Objection(*other.model.id, *other.model.rating, Quorum::Part::kWinner);
    if (!of_rival) of_rival = objection;
    return objection.has_value();
  });
  const std::optional<std::string> own =
      policy.quorum.Objection(decision.id, rating, Quorum::Part::kLoser);
  decision.outcome = own ? RetirementOutcome::kUndecided : Compare(rating, superiors, policy);
  if (!decision.retire()) decision.objection = own.value_or(of_rival.value_or(""));
}

RetirementDecision Decide(const RatingSnapshot& snapshot, const std::string& id, bool exempt,
                          std::span<const Deployed> ranked, const RetirementPolicy& policy) {
  const Rating* rating = snapshot.Find(id);
  if (!rating) return {.id = id, .outcome = RetirementOutcome::kIncomparable};
  const std::vector<BetterModel> superiors = Superiors(snapshot, *rating, ranked);
  RetirementDecision decision{.id = id, .rating = *rating, .rank = superiors.size() + 1};
  if (decision.rank <= policy.keep) {
    const size_t strangers = std::ranges::count_if(
        ranked, [&](const Deployed& other) { return other.rating->group != rating->group; });
    const bool surely = decision.rank + strangers <= policy.keep;
    decision.outcome = surely ? RetirementOutcome::kInTop : RetirementOutcome::kIncomparable;
    return decision;
  }
  decision.shortfall = MeasureShortfall(superiors, policy.keep);
  decision.outcome = exempt ? RetirementOutcome::kExempt : Compare(*rating, superiors, policy);
  if (decision.retire()) RequireQuorum(decision, *rating, superiors, policy);
  return decision;
}

std::string Conclusion(RetirementOutcome outcome, const Rating& rating,
                       const RetirementPolicy& policy) {
  switch (outcome) {
    case RetirementOutcome::kIncomparable:
      return "It stays, as no votes link it to some of the other deployed models.";
    case RetirementOutcome::kInTop:
      return fmt::format("It stays, as it is in the top {}.", policy.keep);
    case RetirementOutcome::kExempt:
      return "It stays, as it is exempt from retirement.";
    case RetirementOutcome::kUndecided:
      return rating.battles < policy.battle_cap
                 ? "It stays until the votes decide."
                 : "It has reached the cap, but stays until the models above it have too, with "
                   "votes that are nearly independent.";
    case RetirementOutcome::kBelowCut:
      return "It has lost, as it is below the cut beyond doubt.";
    case RetirementOutcome::kAtCap:
      return fmt::format("It has lost, as it is outside the top {} at the cap of {} battles.",
                         policy.keep, policy.battle_cap);
  }
  std::unreachable();
}

std::string Explain(const RetirementDecision& decision, const RetirementPolicy& policy) {
  if (!decision.rating) return fmt::format("{} stays, as it has no votes yet.", decision.id);
  std::string text =
      fmt::format("{} is rated {:.1f} after {} battles, and ranks {} among its deployed rivals. ",
                  decision.id, decision.rating->rating, decision.rating->battles, decision.rank);
  if (const auto& shortfall = decision.shortfall) {
    text += fmt::format(
        "That is {:.1f} points (standard error {:.1f}) below the cut, which {} sets at {:.1f}. "
        "The evidence for a real gap is {:.3g} to 1, and {:.3g} to 1 is needed. ",
        shortfall->gap, shortfall->se, shortfall->cut_id, shortfall->cut, shortfall->evidence,
        1 / policy.alpha);
  }
  if (!decision.objection.empty()) {
    return fmt::format("{}It stays, as {}. `joust voters status` shows more.", text,
                       decision.objection);
  }
  return text + Conclusion(decision.outcome, *decision.rating, policy);
}

}  // namespace

std::vector<RetirementDecision> DecideRetirements(const RatingSnapshot& snapshot,
                                                  std::span<const std::string> deployed,
                                                  std::span<const std::string> exempt,
                                                  const RetirementPolicy& policy) {
  assert(policy.keep >= 1 && policy.alpha > 0);
  std::vector<Deployed> ranked;
  for (const std::string& id : deployed) {
    if (const Rating* rating = snapshot.Find(id)) ranked.push_back({&id, rating});
  }
  std::ranges::sort(ranked, {}, [](const Deployed& model) { return -model.rating->rating; });

  std::vector<RetirementDecision> decisions;
  for (const std::string& id : deployed) {
    const bool spared = id == snapshot.anchor_id() || std::ranges::contains(exempt, id);
    RetirementDecision& decision =
        decisions.emplace_back(Decide(snapshot, id, spared, ranked, policy));
    decision.explanation = Explain(decision, policy);
  }
  return decisions;
}

}  // namespace joust::arena
