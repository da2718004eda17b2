#include "arena/estimates.h"

#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "arena/bradley_terry.h"
#include "arena/outlook.h"

namespace joust::arena {
namespace {

// Every pair of models "0", "1", ... meets so often, with the expected result.
std::vector<PairTally> RoundRobin(const std::vector<double>& ratings, int64_t votes) {
  std::vector<PairTally> tallies;
  for (size_t a = 0; a < ratings.size(); ++a) {
    for (size_t b = 0; b < a; ++b) {
      const int64_t wins =
          std::llround(static_cast<double>(votes) * WinChance(ratings[a] - ratings[b]));
      tallies.push_back({std::to_string(a), std::to_string(b), wins, votes - wins});
    }
  }
  return tallies;
}

std::map<std::string, Estimate> EstimatesOf(const std::vector<PairTally>& votes,
                                            const std::vector<Candidate>& candidates,
                                            const std::optional<Anchor>& anchor = {}) {
  const std::vector<Estimate> scaled =
      Estimates(candidates, votes).OnScaleOf(FitSnapshot(votes, anchor));
  std::map<std::string, Estimate> named;
  for (size_t i = 0; i < scaled.size(); ++i) named[candidates[i].id] = scaled[i];
  return named;
}

TEST(Estimates, ManyVotesOutweighAnyJudgeAndKeepTheScale) {
  const std::vector<PairTally> votes = RoundRobin({-150, -20, 30, 140}, 50'000);
  const std::vector<Candidate> reversed =
      JudgedCandidates(votes, RoundRobin({90, 30, 0, -90}, 500));
  for (const std::optional<Anchor>& anchor : {std::optional<Anchor>(), {Anchor{"1", 1200}}}) {
    const RatingSnapshot plain = FitSnapshot(votes, anchor);
    for (const auto& [id, estimate] : EstimatesOf(votes, reversed, anchor)) {
      EXPECT_NEAR(estimate.value, plain.ratings().at(id).rating, 0.2);
      EXPECT_NEAR(std::sqrt(estimate.variance), plain.ratings().at(id).se, 0.02);
    }
  }
}

TEST(Estimates, TheVotesTeachWhatTheJudgeIsWorthForAModelThatHasNone) {
  const std::vector<PairTally> votes = RoundRobin({-90, -60, -30, 0, 0, 30, 60, 90}, 500);
  const auto unvoted = [&](const std::vector<double>& judged) {
    return EstimatesOf(votes, JudgedCandidates(votes, RoundRobin(judged, 2000))).at("8");
  };
  const Estimate trusted = unvoted({-180, -120, -60, 0, 0, 60, 120, 180, 240});
  const Estimate ignored = unvoted({100, -100, -100, 100, 100, -100, -100, 100, 240});
  EXPECT_GT(trusted.value, 1090);
  EXPECT_TRUE(trusted.interval().value_or(Interval()).Contains(1120));
  EXPECT_NEAR(ignored.value, 1000, 25);
  EXPECT_GT(ignored.variance, 4 * trusted.variance);
  // A judge that people contradict does not make a favourite of its worst.
  EXPECT_LT(unvoted({180, 120, 60, 0, 0, -60, -120, -180, -240}).value, 1060);
}

TEST(Estimates, AGridPredictsACellThatHasNoVote) {
  std::vector<double> truth;
  std::vector<Candidate> grid;
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 4; ++column) {
      grid.push_back({std::to_string(truth.size()),
                      {.levels = {{"x", std::to_string(row)}, {"y", std::to_string(column)}}}});
      truth.push_back(40 * row + 20 * column);
    }
  }
  truth.pop_back();
  const std::map<std::string, Estimate> estimates = EstimatesOf(RoundRobin(truth, 300), grid);
  EXPECT_NEAR(estimates.at("15").value - estimates.at("0").value, 180, 20);
}

TEST(Estimates, ALuckyStartDoesNotLead) {
  std::vector<PairTally> votes = RoundRobin({40, 0, -10, -30}, 300);
  votes.push_back({"lucky", "3", 3, 0});
  const std::map<std::string, Estimate> estimates = EstimatesOf(votes, JudgedCandidates(votes, {}));
  EXPECT_GT(FitRatings(votes).at("lucky").rating, FitRatings(votes).at("0").rating);
  EXPECT_LT(estimates.at("lucky").value, estimates.at("0").value);
}

TEST(Estimates, TwinsThatAlwaysTieDoNotMakeOtherVotesCountMore) {
  const std::vector<PairTally> votes{{"a", "twin", 0, 0, 1000}, {"c", "a", 6, 4}};
  const Estimates estimates(JudgedCandidates(votes, {}), votes);
  EXPECT_LT(OutlookOf(estimates.belief()).p_best[2], 0.7);
}

// Two models whose difference has this mean and standard deviation.
Belief Duel(double lead, double error) {
  return {{lead, 0}, {error * error / 2, 0, 0, error * error / 2}};
}

// For a lead of one standard deviation, the tables give Phi(1) = 0.841, Phi(1.25) = 0.894, and an
// expected shortfall of phi(1) - (1 - Phi(1)) = 0.0833 deviations.
TEST(Outlook, MatchesTheNormalTables) {
  const Outlook outlook = OutlookOf(Duel(40, 40));
  EXPECT_NEAR(outlook.p_best[0], 0.841, 0.015);
  EXPECT_NEAR(outlook.p_best[0] + outlook.p_best[1], 1, 1e-12);
  EXPECT_NEAR(outlook.p_close, 0.894, 0.015);
  EXPECT_NEAR(outlook.expected_loss, 0.0833 * 40, 0.4);
}

TEST(Outlook, SaysWhetherMoreVotesAreWorthHaving) {
  const auto describe = [](const Belief& belief) {
    return DescribeOutlook(belief, OutlookOf(belief), std::vector<std::string>{"x", "y"});
  };
  EXPECT_EQ(describe(Duel(60, 20))["summary"], "x is the best, with a chance of 99%.");
  const Json equal = describe(Duel(-1, 5));
  EXPECT_EQ(equal["state"], "no_difference");
  EXPECT_EQ(equal["votes_to_settle"], 0);
  EXPECT_THAT(equal["summary"].get<std::string>(), testing::HasSubstr("no difference worth"));
  // By integration, 230 votes of a duel leave the pick 10 points behind in a tenth of the cases.
  // The forecast adds a third, for the votes that pairing spends elsewhere.
  const Json open = describe(Duel(0, 30));
  EXPECT_EQ(open["state"], "open");
  EXPECT_NEAR(open["votes_to_settle"].get<double>(), 230 * 4 / 3.0, 200);
}

}  // namespace
}  // namespace joust::arena
