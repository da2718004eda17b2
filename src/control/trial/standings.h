// Who is ahead in a trial. The judge's verdicts and people's votes are fitted apart.
#pragma once

#include "arena/strengths.h"
#include "control/trial/figures.h"

namespace joust::control {

std::vector<arena::Outcome> OutcomesOf(std::span<const TrialVerdict> verdicts);
// Of the votes that count. People's liking for length is a real one, so it is not controlled for.
std::vector<arena::Outcome> OutcomesOf(std::span<const TrialBattle> battles);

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

enum class Basis : uint8_t { kJudge, kPeople, kChecks };
inline constexpr Names<Basis, 3> kBasisNames{{"judge", "people", "checks"}};

// The judge ranks, unless people have clearly put another contender above its leader. Without a
// judge people rank, once each entrant has a vote, and until then the share of flawless replies.
struct Standings {
  // `entrants` are the contenders that have replies and have not failed.
  Standings(std::span<const ContenderFigures> figures, std::vector<size_t> entrants,
            std::span<const TrialVerdict> verdicts, std::span<const TrialBattle> battles);

  // It leads, or the voters that rank have not put it clearly behind the leader.
  bool MayBeBest(size_t entrant) const;
  const Opinion& deciding() const { return basis == Basis::kPeople ? people : judge; }

  Opinion judge;
  Opinion people;
  Basis basis = Basis::kChecks;
  std::vector<size_t> ranked;  // All entrants, with the best first.
};

}  // namespace joust::control
