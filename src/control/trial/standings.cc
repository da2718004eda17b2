#include "control/trial/standings.h"

#include <algorithm>
#include <cmath>

#include "base/stats/distributions.h"

namespace joust::control {

std::vector<arena::Outcome> OutcomesOf(std::span<const TrialVerdict> verdicts) {
  std::vector<arena::Outcome> outcomes;
  outcomes.reserve(verdicts.size());
  for (const TrialVerdict& each : verdicts) {
    outcomes.push_back({each.conversation, each.a, each.b, each.comparison.score(), each.length});
  }
  return outcomes;
}

std::vector<arena::Outcome> OutcomesOf(std::span<const TrialBattle> battles) {
  constexpr std::array kScores{1.0, 0.0, 0.5, 0.5};  // In the order of arena::Verdict.
  std::vector<arena::Outcome> outcomes;
  for (const TrialBattle& each : battles) {
    if (!each.verdict || each.excluded) continue;
    outcomes.push_back(
        {each.conversation, each.a, each.b, kScores[std::to_underlying(*each.verdict)]});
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

Standings::Standings(std::span<const ContenderFigures> figures, std::vector<size_t> entrants,
                     std::span<const TrialVerdict> verdicts, std::span<const TrialBattle> battles)
    : judge(figures.size(), OutcomesOf(verdicts), entrants),
      people(figures.size(), OutcomesOf(battles), entrants),
      ranked(std::move(entrants)) {
  std::ranges::stable_sort(ranked, {}, [&](size_t each) { return figures[each].flawed_rate(); });
  if (!judge.empty()) {
    const bool overruled =
        !people.empty() && people.IsClearlyAhead(people.ranked.front(), judge.ranked.front());
    basis = overruled ? Basis::kPeople : Basis::kJudge;
  } else if (!people.empty() && people.ranked.size() == ranked.size()) {
    basis = Basis::kPeople;
  }
  // Where the voters cannot choose, the order of the checks stays.
  if (basis != Basis::kChecks) ranked = deciding().strengths.Ranked(std::move(ranked));
}

bool Standings::MayBeBest(size_t entrant) const {
  return basis == Basis::kChecks || !deciding().IsClearlyAhead(ranked.front(), entrant);
}

}  // namespace joust::control
