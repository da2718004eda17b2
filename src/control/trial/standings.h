// Who is ahead in a trial. The judge's verdicts and people's votes are never pooled: each has its
// own fit, and the estimate takes the first as a prior for the second.
#pragma once

#include "arena/estimates.h"
#include "arena/strengths.h"
#include "control/trial/figures.h"

namespace joust::control {

std::vector<arena::Outcome> OutcomesOf(std::span<const TrialVerdict> verdicts);

// What one kind of voter has made of the contenders.
struct Opinion {
  Opinion(size_t contenders, std::vector<arena::Outcome> given, std::vector<size_t> entrants);

  bool empty() const { return ranked.empty(); }
  // Whether the 95% interval of the difference lies above zero.
  bool IsClearlyAhead(size_t a, size_t b) const;
  // The 95% interval of a lead over the baseline. It is widened for the number of challengers, as
  // the best of many is ahead by luck more often than one alone.
  Interval LeadOverBaseline(size_t challenger, size_t baseline) const;
  // Points above the mean of `ranked`. Nothing for a contender that was never compared.
  std::optional<Estimate> RatingOf(size_t contender) const;

  std::vector<arena::Outcome> outcomes;
  arena::Strengths strengths;
  std::vector<size_t> ranked;  // The entrants that were compared, with the strongest first.
};

// What people would prefer, from their votes, the judge's ratings and the grid.
struct TrialEstimate {
  // `given` are the contenders that have not failed.
  TrialEstimate(const TrialPlan& plan, std::vector<size_t> given, const Opinion& judge,
                const arena::VoteLog& votes);

  size_t PlaceOf(size_t entrant) const;  // Among the entrants.

  std::vector<size_t> entrants;
  std::vector<arena::Candidate> candidates;  // The entrants, by name.
  arena::RatingSnapshot plain;               // The fit of the votes alone.
  arena::Estimates estimates;
};

enum class Basis : uint8_t { kJudge, kPeople, kBoth, kChecks };
inline constexpr Names<Basis, 4> kBasisNames{{"judge", "people", "judge_and_people", "checks"}};

// The judge ranks until there is a vote, and then the estimate does. Without a judge the estimate
// ranks once each entrant has a vote, and until then the share of flawless replies.
struct Standings {
  // `entrants` are the contenders that have replies and have not failed.
  Standings(const TrialPlan& plan, std::span<const ContenderFigures> figures,
            std::vector<size_t> entrants, std::span<const TrialVerdict> verdicts,
            const arena::VoteLog& votes);

  bool is_estimated() const { return basis == Basis::kPeople || basis == Basis::kBoth; }
  // It leads, or what ranks has not put it clearly behind the leader.
  bool MayBeBest(size_t entrant) const;
  // People have clearly put another contender above the judge's leader.
  bool OverruleJudge() const;
  // The one kind of voter whose figures stand for the factors, the tags and the baseline.
  const Opinion& deciding() const { return judge.empty() || OverruleJudge() ? people : judge; }

  Opinion judge;
  Opinion people;
  TrialEstimate estimate;
  Basis basis = Basis::kChecks;
  std::vector<size_t> ranked;  // All entrants, with the best first.
};

}  // namespace joust::control
