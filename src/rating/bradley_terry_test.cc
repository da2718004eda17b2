#include "rating/bradley_terry.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "support/models.h"
#include "support/testing.h"

namespace joust {
namespace {

std::map<std::string, Rating> Fit(const std::vector<PairTally>& tallies) {
  return FitRatings(tallies);
}

TEST(BradleyTerry, MatchesStatsmodels) {
  const Json expected = JsonFixture("ratings.json");
  std::vector<PairTally> tallies;
  for (const Json& row : expected["tallies"]) {
    tallies.push_back({row[0].dump(), row[1].dump(), row[2], row[3], row[4]});
  }
  const auto ratings = Fit(tallies);
  ASSERT_EQ(ratings.size(), 5);
  for (const auto& [name, rating] : ratings) {
    EXPECT_NEAR(rating.rating, expected["rating"][std::stoi(name)], 1e-3);
    EXPECT_NEAR(rating.se, expected["se"][std::stoi(name)], 1e-3);
    EXPECT_FALSE(rating.provisional);
  }
}

TEST(BradleyTerry, OddsOfTenToOneAreFourHundredPoints) {
  // With the ties and both-bad votes as halves, 1,000 points to 100.
  auto ratings = Fit({{"a", "b", 950, 50, 60, 40}});
  EXPECT_NEAR(ratings["a"].rating, 1200, 1e-6);
  EXPECT_NEAR(ratings["b"].rating, 800, 1e-6);
  EXPECT_EQ(ratings["a"].battles, 1100);
  EXPECT_EQ(ratings["a"].wins, 950);
}

TEST(BradleyTerry, LopsidedChainsConverge) {
  auto ratings = Fit({{"a", "b", 1'000'000, 1}, {"b", "c", 1'000'000, 1}});
  EXPECT_NEAR(ratings["a"].rating - ratings["c"].rating, 4800, 1e-3);
}

TEST(BradleyTerry, TooLittleEvidenceIsFiniteWideAndProvisional) {
  for (const PairTally& tally :
       {PairTally{"a", "b", 1}, {"a", "b", 500}, {"a", "b", 0, 0, 40}, {"a", "b", 1, 1}}) {
    auto ratings = Fit({tally});
    EXPECT_TRUE(ratings["a"].provisional);
    EXPECT_TRUE(std::isfinite(ratings["a"].high()));
    EXPECT_GT(ratings["a"].se, 20);
    EXPECT_EQ(ratings["a"].rating > 1000 + 1e-6, tally.a_wins > tally.b_wins);
    EXPECT_NEAR(ratings["a"].rating + ratings["b"].rating, 2000, 1e-6);
  }
  auto one_vote = Fit({{"a", "b", 1}});
  EXPECT_LT(one_vote["a"].low(), one_vote["b"].rating);
}

TEST(BradleyTerry, AnUndefeatedNewcomerLeavesTheRestSettled) {
  auto ratings = Fit({{"a", "b", 1000, 100}, {"new", "b", 40}});
  EXPECT_TRUE(ratings["new"].provisional);
  EXPECT_FALSE(ratings["a"].provisional);
  EXPECT_NEAR(ratings["a"].rating - ratings["b"].rating, 400, 2);
}

TEST(BradleyTerry, GroupsThatNeverMetAreKeptApart) {
  auto ratings =
      Fit({{"a", "b", 60, 40}, {"x", "y", 50, 50}, {"y", "z", 50, 50}, {"a", "x"}, {"q", "q", 5}});
  EXPECT_EQ(ratings["x"].group, 0);
  EXPECT_EQ(ratings["a"].group, 1);
  EXPECT_FALSE(ratings.contains("q"));
  EXPECT_TRUE(Fit({}).empty());
}

}  // namespace
}  // namespace joust
