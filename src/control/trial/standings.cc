#include "control/trial/standings.h"

#include <algorithm>
#include <cmath>

#include "arena/clustering.h"
#include "base/stats/distributions.h"
#include "control/trial/people.h"

namespace joust::control {

std::vector<arena::Outcome> OutcomesOf(std::span<const TrialVerdict> verdicts) {
  std::vector<arena::Outcome> outcomes;
  outcomes.reserve(verdicts.size());
  for (const TrialVerdict& each : verdicts) {
    outcomes.push_back({each.conversation, each.a, each.b, each.comparison.score(), each.length});
  }
  return outcomes;
}

Opinion::Opinion(size_t contenders, std::vector<arena::Outcome> given, std::vector<size_t> entrants)
    : outcomes(std::move(given)),
      strengths(contenders, outcomes),
      ranked(strengths.Ranked(std::move(entrants))) {
  std::erase_if(ranked, [this](size_t each) { return strengths.comparisons(each) == 0; });
}

bool Opinion::IsClearlyAhead(size_t a, size_t b) const {
  return strengths.Lead(a, b).interval().value_or(Interval()).low > 0;
}

Interval Opinion::LeadOverBaseline(size_t challenger, size_t baseline) const {
  const Estimate lead = strengths.Lead(challenger, baseline);
  const auto challengers = static_cast<double>(std::max(ranked.size(), 2UZ) - 1);
  const double margin =
      StudentCritical(lead.degrees_of_freedom, 0.05 / challengers) * std::sqrt(lead.variance);
  return {lead.value - margin, lead.value + margin};
}

std::optional<Estimate> Opinion::RatingOf(size_t contender) const {
  if (!std::ranges::contains(ranked, contender)) return std::nullopt;
  return strengths.Lead({&contender, 1}, ranked);
}

TrialEstimate::TrialEstimate(const TrialPlan& plan, std::vector<size_t> given, const Opinion& judge,
                             const arena::VoteLog& votes)
    : entrants(std::move(given)), plain(arena::FitClustered(votes)) {
  std::vector<std::optional<Estimate>> ratings;
  for (const size_t each : entrants) {
    candidates.push_back({plan.contenders[each].name, {.levels = plan.contenders[each].levels}});
    ratings.push_back(judge.RatingOf(each));
  }
  arena::PutScores(ratings, "judge", candidates);
  estimates = {candidates, votes.Tallies(), plain};
}

size_t TrialEstimate::PlaceOf(size_t entrant) const {
  return std::ranges::find(entrants, entrant) - entrants.begin();
}

Standings::Standings(const TrialPlan& plan, std::span<const ContenderFigures> figures,
                     std::vector<size_t> entrants, std::span<const TrialVerdict> verdicts,
                     const arena::VoteLog& votes)
    : judge(figures.size(), OutcomesOf(verdicts), entrants),
      people(figures.size(), OutcomesOf(votes), entrants),
      estimate(plan, entrants, judge, votes),
      ranked(std::move(entrants)) {
  if (!judge.empty()) {
    basis = people.empty() ? Basis::kJudge : Basis::kBoth;
  } else if (!people.empty() && people.ranked.size() == ranked.size()) {
    basis = Basis::kPeople;
  }
  // Where the voters cannot choose, the order of the checks stays.
  std::ranges::stable_sort(ranked, {}, [&](size_t each) { return figures[each].flawed_rate(); });
  if (basis == Basis::kJudge) ranked = judge.strengths.Ranked(std::move(ranked));
  if (!is_estimated()) return;
  std::ranges::stable_sort(ranked, std::greater(), [this](size_t each) {
    return estimate.estimates.belief().means[estimate.PlaceOf(each)];
  });
}

bool Standings::MayBeBest(size_t entrant) const {
  if (!is_estimated()) {
    return basis == Basis::kChecks || !judge.IsClearlyAhead(ranked.front(), entrant);
  }
  const std::array lead{arena::Term{estimate.PlaceOf(ranked.front()), 1},
                        arena::Term{estimate.PlaceOf(entrant), -1}};
  return estimate.estimates.belief().Of(lead).interval().value_or(Interval()).low <= 0;
}

bool Standings::OverruleJudge() const {
  return !judge.empty() && !people.empty() &&
         people.IsClearlyAhead(people.ranked.front(), judge.ranked.front());
}

}  // namespace joust::control
