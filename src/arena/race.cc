#include "arena/race.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include "arena/random.h"

namespace joust::arena {
namespace {

// In standard errors behind the leader. The second is high because the lead is looked at after
// every round, and so has many chances to seem large by luck.
constexpr double kLeftBehind = 2;
constexpr double kRaceDecided = 3;

// How often contenders have been compared, in some set of outcomes.
class Meetings {
 public:
  explicit Meetings(size_t contenders)
      : contenders_(contenders), alone_(contenders), together_(contenders * contenders) {}

  void Add(const Outcome& outcome) {
    ++alone_[outcome.a];
    ++alone_[outcome.b];
    ++together_[Place(outcome.a, outcome.b)];
  }
  size_t of(size_t contender) const { return alone_[contender]; }
  size_t of(size_t a, size_t b) const { return together_[Place(a, b)]; }

 private:
  size_t Place(size_t a, size_t b) const { return std::min(a, b) * contenders_ + std::max(a, b); }

  size_t contenders_;
  std::vector<uint32_t> alone_;
  std::vector<uint32_t> together_;
};

Round PairOff(const RoundChoice& choice, size_t conversation, const Meetings& overall,
              const Meetings& here) {
  std::vector waiting(std::from_range, choice.racers);
  std::ranges::shuffle(waiting, Random(choice.seed + choice.done.size()));
  std::ranges::stable_sort(waiting, {},
                           [&](size_t each) { return std::pair(here.of(each), overall.of(each)); });
  Round round{conversation};
  while (waiting.size() >= 2) {
    const size_t a = waiting.front();
    if (!round.pairs.empty() && here.of(a) > here.of(round.pairs.front()[0])) break;
    waiting.erase(waiting.begin());
    auto rivals = waiting | std::views::filter([&](size_t b) {
                    return here.of(a, b) == 0 && choice.can_compare(conversation, a, b);
                  });
    if (rivals.empty()) continue;
    const size_t b = std::ranges::min(rivals, {}, [&](size_t each) { return overall.of(a, each); });
    std::erase(waiting, b);
    round.pairs.push_back({a, b});
  }
  return round;
}

}  // namespace

std::vector<size_t> StillInRace(const Strengths& strengths, std::span<const size_t> entrants) {
  std::vector<size_t> ranked = strengths.Ranked({std::from_range, entrants});
  if (ranked.size() < 2) return ranked;
  const size_t leader = ranked.front();
  const auto errors_behind = [&](size_t rival) {
    const size_t tried = std::min(strengths.comparisons(leader), strengths.comparisons(rival));
    const Estimate lead = strengths.Lead(leader, rival);
    return tried < kLeastComparisons ? 0 : lead.value / std::sqrt(lead.variance);
  };
  const auto rivals = ranked | std::views::drop(1);
  std::vector racers{leader};
  for (const size_t rival : rivals) {
    if (errors_behind(rival) < kLeftBehind) racers.push_back(rival);
  }
  const size_t closest = std::ranges::min(rivals, {}, errors_behind);
  if (racers.size() == 1 && errors_behind(closest) < kRaceDecided) racers.push_back(closest);
  return racers;
}

std::optional<Round> NextRound(const RoundChoice& choice) {
  if (choice.racers.size() < 2) return std::nullopt;
  size_t contenders = std::ranges::max(choice.racers) + 1;
  for (const Outcome& outcome : choice.done) {
    contenders = std::max({contenders, outcome.a + 1, outcome.b + 1});
  }
  const std::set racing(std::from_range, choice.racers);
  Meetings overall(contenders);
  std::vector<std::vector<const Outcome*>> outcomes_on(choice.conversations);
  std::vector<size_t> uses(choice.conversations);
  for (const Outcome& outcome : choice.done) {
    overall.Add(outcome);
    outcomes_on[outcome.conversation].push_back(&outcome);
    uses[outcome.conversation] += racing.count(outcome.a) + racing.count(outcome.b);
  }
  std::vector<size_t> order(choice.conversations);
  std::ranges::iota(order, size_t{0});
  std::ranges::stable_sort(order, {}, [&](size_t conversation) { return uses[conversation]; });
  for (const size_t conversation : order) {
    Meetings here(contenders);
    for (const Outcome* outcome : outcomes_on[conversation]) here.Add(*outcome);
    Round round = PairOff(choice, conversation, overall, here);
    if (!round.pairs.empty()) return round;
  }
  return std::nullopt;
}

}  // namespace joust::arena
