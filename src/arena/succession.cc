#include "arena/succession.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace joust::arena {

namespace {

// The more one-sided the votes, the vaguer the gap, so 60 to 0 would weigh less than 60 to 15. A
// gap that is clear is therefore restated as the share of wins in a duel that would give it.
double EvidenceOfLead(const RatingSnapshot& snapshot, const Rating& ahead, const Rating& behind) {
  constexpr double kClearErrors = 2;

  const double gap = ahead.rating - behind.rating;
  const double variance = snapshot.DifferenceVariance(ahead, behind);
  if (gap < kClearErrors * std::sqrt(variance)) return Evidence(gap, variance);
  const double share = WinChance(gap);
  const double votes = std::min(kSquaredPoints / (variance * share * (1 - share)),
                                static_cast<double>(std::min(ahead.battles, behind.battles)) /
                                    snapshot.DesignEffect(ahead, behind));
  return Evidence(4 * kPointsPerLogOdds * (share - 0.5), 4 * kSquaredPoints / votes);
}

}  // namespace

std::string Challenge::Explain(const std::string& champion) const {
  std::string text = fmt::format(
      "{} is rated {:.1f} points (standard error {:.1f}) above {}. The evidence for a real gap is "
      "{:.3g} to 1, and {:.3g} to 1 is needed.",
      id, gap, se, champion, evidence, needed);
  if (!objection.empty()) text += fmt::format(" The votes cannot decide yet, as {}.", objection);
  return text;
}

std::optional<Challenge> StrongestChallenge(const RatingSnapshot& snapshot,
                                            const std::string& champion,
                                            std::span<const std::string> challengers,
                                            const Quorum& quorum) {
  const Rating* holder = snapshot.Find(champion);
  if (holder == nullptr) return std::nullopt;
  const auto rivals = challengers.size() - std::ranges::count(challengers, champion);
  std::vector<Challenge> challenges;
  for (const std::string& id : challengers) {
    const Rating* rating = snapshot.Find(id);
    if (!rating || rating->group != holder->group || rating->rating <= holder->rating) continue;
    const double gap = rating->rating - holder->rating;
    const double variance = snapshot.DifferenceVariance(*rating, *holder);
    challenges.push_back(
        {id, gap, std::sqrt(variance), EvidenceOfLead(snapshot, *rating, *holder),
         static_cast<double>(rivals) / kChampionAlpha,
         quorum.Objection(id, *rating, Quorum::Part::kWinner)
             .or_else([&] { return quorum.Objection(champion, *holder, Quorum::Part::kLoser); })
             .value_or("")});
  }
  if (challenges.empty()) return std::nullopt;
  return std::ranges::max(challenges, {}, [](const Challenge& each) {
    return std::pair(each.succeeds(), each.succeeds() ? each.gap : each.evidence);
  });
}

std::optional<std::string> SafestChoice(const RatingSnapshot& snapshot,
                                        std::span<const std::string> candidates,
                                        const Quorum& quorum) {
  std::optional<std::string> safest;
  double highest = -HUGE_VAL;
  for (const std::string& id : candidates) {
    const Rating* rating = snapshot.Find(id);
    if (!rating || rating->group > 0 || rating->provisional || rating->low() <= highest) continue;
    if (quorum.Objection(id, *rating, Quorum::Part::kWinner)) continue;
    highest = rating->low();
    safest = id;
  }
  return safest;
}

}  // namespace joust::arena
