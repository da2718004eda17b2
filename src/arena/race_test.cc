#include "arena/race.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "arena/random.h"

namespace joust::arena {
namespace {

bool AnyPair(size_t /*conversation*/, size_t /*a*/, size_t /*b*/) { return true; }

// Races contenders of these true ratings, with one verdict for each in each conversation.
std::vector<Outcome> RunRace(const std::vector<double>& truth, size_t conversations,
                             uint64_t seed) {
  Random random(seed);
  std::vector<size_t> all(truth.size());
  std::ranges::iota(all, size_t{0});
  std::vector<Outcome> outcomes;
  while (outcomes.size() < truth.size() * conversations / 2) {
    const std::vector<size_t> racers = StillInRace(Strengths(truth.size(), outcomes), all);
    const std::optional<Round> round = NextRound({conversations, racers, outcomes, AnyPair, seed});
    if (!round) break;
    for (const auto& [a, b] : round->pairs) {
      const bool won = random.Uniform() < WinChance(truth[a] - truth[b]);
      outcomes.push_back({round->conversation, a, b, won ? 1.0 : 0.0});
    }
  }
  return outcomes;
}

Interval IntervalOfLead(const Strengths& strengths, size_t a, size_t b) {
  return strengths.Lead(a, b).interval().value_or(Interval());
}

TEST(Strengths, ManyOutcomesGiveTheLogOddsAndTheirBinomialError) {
  std::vector<Outcome> outcomes;
  outcomes.reserve(4000);
  for (size_t i = 0; i < 4000; ++i) outcomes.push_back({i, 0, 1, i % 4 == 0 ? 0.0 : 1.0});
  const Estimate lead = Strengths(2, outcomes).Lead(0, 1);
  EXPECT_NEAR(lead.value, 400 * std::log10(3.0), 0.1);
  EXPECT_NEAR(std::sqrt(lead.variance), 400 / std::numbers::ln10 / std::sqrt(4000 * 0.75 * 0.25),
              0.02);
}

TEST(Strengths, IntervalsCoverWhenAConversationSuitsOneContender) {
  constexpr int kRuns = 200;
  Random random(1);
  int covered = 0;
  for (int run = 0; run < kRuns; ++run) {
    std::vector<Outcome> outcomes;
    for (size_t conversation = 0; conversation < 30; ++conversation) {
      const double chance = WinChance(300 * random.Normal());
      for (int vote = 0; vote < 8; ++vote) {
        outcomes.push_back({conversation, 0, 1, random.Uniform() < chance ? 1.0 : 0.0});
      }
    }
    covered += IntervalOfLead(Strengths(2, outcomes), 0, 1).Contains(0) ? 1 : 0;
  }
  EXPECT_GE(covered, 0.91 * kRuns);
}

TEST(Strengths, AWordyContenderGainsNothingFromAJudgeThatLikesLength) {
  Random random(2);
  std::vector<Outcome> outcomes;
  double won = 0;
  for (size_t i = 0; i < 600; ++i) {
    const double length = LengthLead(150 + random.Below(300), 50 + random.Below(250));
    outcomes.push_back({i, 0, 1, random.Uniform() < WinChance(600 * length) ? 1.0 : 0.0, length});
    won += outcomes.back().score;
  }
  const Strengths strengths(2, outcomes);
  EXPECT_GT(won / 600, 0.65);
  EXPECT_TRUE(IntervalOfLead(strengths, 0, 1).Contains(0));
  EXPECT_TRUE(strengths.WorthOfTwiceTheLength().interval().value_or(Interval()).Contains(200));
}

TEST(Strengths, ThreeWinsInARowAreNoProofAndTenAre) {
  std::vector<Outcome> outcomes{{0, 0, 1, 1}, {1, 0, 1, 1}, {2, 0, 1, 1}};
  const Strengths strengths(3, outcomes);
  EXPECT_TRUE(IntervalOfLead(strengths, 0, 1).Contains(0));
  EXPECT_THAT(strengths.Ranked({2, 1, 0}), testing::ElementsAre(0, 1, 2));
  for (size_t i = 3; i < 10; ++i) outcomes.push_back({i, 0, 1, 1});
  EXPECT_FALSE(IntervalOfLead(Strengths(3, outcomes), 0, 1).Contains(0));
}

TEST(Race, SpendsOnTheLeadersAndMeetsNoPairTwiceOnAConversation) {
  const std::vector<Outcome> outcomes = RunRace({0, 10, -400, -400, -500, -600}, 100, 3);
  const Strengths strengths(6, outcomes);
  for (size_t loser = 2; loser < 6; ++loser) {
    EXPECT_GE(strengths.comparisons(loser), kLeastComparisons);
    EXPECT_GT(strengths.comparisons(0), 2 * strengths.comparisons(loser));
  }
  std::set<std::array<size_t, 3>> met;
  for (const Outcome& each : outcomes) {
    EXPECT_TRUE(
        met.insert({each.conversation, std::min(each.a, each.b), std::max(each.a, each.b)}).second);
  }
}

TEST(Race, EndsEarlyWhenItIsDecided) { EXPECT_LT(RunRace({0, -400}, 500, 4).size(), 50); }

TEST(Race, SeldomNamesAClearWinnerAmongEquals) {
  constexpr int kRuns = 200;
  int named = 0;
  for (int run = 0; run < kRuns; ++run) {
    named += IntervalOfLead(Strengths(2, RunRace({0, 0}, 60, run)), 0, 1).Contains(0) ? 0 : 1;
  }
  EXPECT_LE(named, 0.08 * kRuns);
}

TEST(Race, ANewcomerGoesFirstAndWhatCannotBeComparedIsPassedOver) {
  const std::vector<Outcome> done{{0, 0, 1}, {0, 2, 3}, {1, 0, 2}, {1, 1, 3}};
  const std::vector<size_t> racers{0, 1, 2, 3, 4};
  const auto only_second = [](size_t conversation, size_t, size_t) { return conversation == 1; };
  const Round round = NextRound({2, racers, done, only_second}).value_or(Round());
  EXPECT_EQ(round.conversation, 1);
  ASSERT_EQ(round.pairs.size(), 1);
  EXPECT_EQ(round.pairs[0][0], 4);
  EXPECT_FALSE(NextRound({1, std::span(racers).first(2), std::span(done).first(1), AnyPair}));
}

}  // namespace
}  // namespace joust::arena
