// Small versions of the simulations in docs/reference/ratings.md.
#include "arena/simulation.h"

#include "arena/decision_simulation.h"
#include "support/testing.h"

namespace joust::arena {
namespace {

RankingReport Rank(const Simulation& simulation, int64_t votes) {
  return SimulateRanking(simulation, {&votes, 1}).front();
}

// Between two models that are d apart, the better leads after n votes with a chance of about
// Phi(d sqrt(n) / 347). Over d ~ |N(0, 42^2)| and for n = 101, that is 1/2 + atan(1.23) / pi.
TEST(Simulation, TwoModelsMatchTheory) {
  EXPECT_NEAR(Rank({.models = 2, .runs = 4000, .threads = 2}, 101).found_best, 0.782, 0.02);
}

// With fewer runs, chance would be as large as the margin.
TEST(Simulation, AdaptivePairingTradesTheRestOfTheTableForTheTop) {
  const RankingReport uniform = Rank({.threads = 2, .pairing = Pairing::kUniform}, 21'000);
  const RankingReport adaptive = Rank({.refit = 500, .threads = 2}, 7000);
  EXPECT_GE(adaptive.found_best, uniform.found_best);
  EXPECT_GT(adaptive.rest_margin, 1.5 * adaptive.best_margin);
  EXPECT_NEAR(uniform.rest_margin, uniform.best_margin, 1);
}

TEST(Simulation, IntervalsCoverTheTruthWithAndWithoutTies) {
  for (const double ties : {0.0, 0.4}) {
    const RankingReport report =
        Rank({.electorate = {ties}, .runs = 200, .threads = 2, .pairing = Pairing::kUniform}, 7000);
    EXPECT_NEAR(report.coverage, 0.95, 0.02);
    EXPECT_GE(report.rank_coverage, 0.95);
  }
}

TEST(Simulation, RankRangesHoldAmongEquals) {
  const Simulation equals{.spread = 0, .runs = 200, .threads = 2, .pairing = Pairing::kUniform};
  EXPECT_GE(Rank(equals, 7000).rank_coverage, 0.95);
}

TEST(Simulation, AModelAtTheCutIsRarelyRetiredOnEvidence) {
  const Simulation duel{.threads = 2, .retirement = {.keep = 1}};
  EXPECT_LE(SimulateRetirement(duel, Entry::kNewcomer, 0).below_cut, 0.025);
}

TEST(Simulation, AModelThirtyPointsBelowTheCutGoesEarly) {
  const RetirementReport report =
      SimulateRetirement({.runs = 300, .threads = 2}, Entry::kNewcomer, 30);
  EXPECT_GE(report.below_cut, 0.99);
  EXPECT_LE(report.battles, 1400);
}

TEST(Simulation, IntervalsCoverWithTenVotersWhoHaveTastes) {
  const Simulation few{.electorate = {.regulars = 10, .taste = 60},
                       .runs = 150,
                       .threads = 2,
                       .pairing = Pairing::kUniform};
  EXPECT_GE(Rank(few, 5000).coverage, 0.91);
}

TEST(Simulation, AGoodJudgeSavesVotesAndThePickIsNotOverrated) {
  const Simulation simulation{.refit = 250, .runs = 200, .threads = 2};
  const SelectionReport alone = SimulateSelection(simulation, {}, 1000);
  const SelectionReport judged = SimulateSelection(simulation, {.judge = 0.9}, 1000);
  EXPECT_GT(judged.good_picks, alone.good_picks + 0.1);
  EXPECT_GE(judged.coverage, 0.91);
  EXPECT_GT(alone.plain_overrated, 25);
  EXPECT_NEAR(alone.overrated, 0, 5);
}

TEST(Simulation, ScreeningFindsARingOfManyAccountsAndSparesTheRegulars) {
  const Simulation ringed{.electorate = {.regulars = 200,
                                         .taste = 60,
                                         .skip_rate = 0.2,
                                         .ring = 100,
                                         .ring_share = 0.03},
                          .refit = 2000,
                          .runs = 16,
                          .threads = 2};
  const RingReport report = SimulateRing(ringed, 10'000, true);
  EXPECT_GE(report.ring_flagged, 0.85);
  EXPECT_LE(report.honest_flagged, 0.005);
}

TEST(Simulation, TheChampionHoldsAmongEqualsAndYieldsToABetterModel) {
  const Simulation three{.models = 3, .runs = 200, .threads = 2};
  EXPECT_LT(SimulateChampion(three, 4000, 0).changed, 0.05);
  EXPECT_GT(SimulateChampion(three, 6000, 30).took_over, 0.95);
}

TEST(Simulation, TheSeedDecidesAndTheThreadsDoNot) {
  const auto votes = [](uint64_t seed, size_t threads) {
    const Simulation simulation{.models = 6, .runs = 8, .seed = seed, .threads = threads};
    return SimulateRetirement(simulation, Entry::kTogether, 60).battles;
  };
  EXPECT_EQ(votes(1, 1), votes(1, 3));
  EXPECT_NE(votes(1, 1), votes(2, 1));
}

}  // namespace
}  // namespace joust::arena
