#include "control/service/leaderboard.h"

#include <nlohmann/json.hpp>

#include "support/voted_arena.h"

namespace joust::control {
namespace {

class LeaderboardTest : public VotedArena {
 protected:
  arena::Rating RatingOf(const std::string& id) {
    return Must(leaderboard.Current())->plain.ratings().at(id);
  }

  std::string one = Add();
  std::string two = Add();
};

TEST_F(LeaderboardTest, RatingsFollowAnExclusionAndItsUndoing) {
  Vote(one, two, arena::Verdict::kA, 10);
  Vote(two, one, arena::Verdict::kA, 10);
  Vote(two, one, arena::Verdict::kB, 90, "fan");
  EXPECT_NEAR(RatingOf(one).rating, 1114 + 400, 1e-6);  // Odds of ten to one.

  EXPECT_EQ(store->voters().Exclude({"app/fan"}), 90);
  EXPECT_EQ(store->voters().Exclude({"app/fan"}), 0);
  Vote(one, two, arena::Verdict::kB, 10, "fan");
  EXPECT_NEAR(RatingOf(one).rating, 1114, 1e-6);
  EXPECT_EQ(Must(store->votes().VotesAfter(arena::VoteSource::kPerson, 0)).items.size(), 20);

  EXPECT_EQ(store->voters().Include("app/fan"), 100);
  EXPECT_EQ(store->voters().Include("app/fan"), 0);
  EXPECT_EQ(Must(leaderboard.Current())->Between(one, two), (arena::PairTally{one, two, 100, 20}));
  EXPECT_TRUE(Fails(store->voters().Exclude({"app/fen"}), Code::kNotFound, "no voter 'app/fen'"));
}

TEST_F(LeaderboardTest, AModelWhoseOnlyVoterIsExcludedHasNoRating) {
  Vote(one, two, arena::Verdict::kTie, 1, "fan");
  EXPECT_EQ(RatingOf(one).battles, 1);
  Must(store->voters().Exclude({"app/fan"}));
  EXPECT_FALSE(Must(leaderboard.Rate({Must(store->GetSubmission(one))})).at(0).rating);
}

TEST_F(LeaderboardTest, AHistoryThinsOutAndSurvivesARestart) {
  for (int i = 0; i < 200; ++i) {
    Vote(one, two, i % 3 == 0 ? arena::Verdict::kB : arena::Verdict::kA);
    Must(leaderboard.Refresh());
  }
  const std::vector<RatingPoint> stored = Must(store->battles().RatingHistory(one));
  EXPECT_EQ(stored.front().battles, 1);
  EXPECT_GE(stored.back().battles, 190);
  EXPECT_LT(stored.size(), 70);

  const std::vector<RatingPoint> shown =
      Must(Leaderboard(*store, audit, evaluation, {}).HistoryOf(one));
  EXPECT_EQ(Must(store->battles().RatingHistory(one)).size(), stored.size());
  EXPECT_EQ(shown.back().battles, 200);
}

TEST_F(LeaderboardTest, OnlyThoseThatBattleCanBeBestAndATrialGivesThemAStart) {
  const std::string favourite = Deploy();
  const std::string other = Deploy();
  Must(store->battles().SavePrior(favourite, {"trial", 1, 0.1}));
  Must(store->battles().SavePrior(other, {"trial", -1, 0.1}));
  Vote(one, other, arena::Verdict::kA, 30);
  Vote(one, favourite, arena::Verdict::kA, 30);
  const std::shared_ptr<const Board> board = Must(leaderboard.Current());
  EXPECT_GT(Must(board->EstimateOf(one)).value, Must(board->EstimateOf(favourite)).value);
  EXPECT_EQ(board->ChanceOfBest(one), std::nullopt);
  EXPECT_GT(board->ChanceOfBest(favourite), 0.6);
  EXPECT_EQ(board->outlook()["leader"], favourite);

  Must(store->ChangeStatus({favourite, Status::kDeployed, Status::kInactive}));
  EXPECT_EQ(Must(leaderboard.Current())->ChanceOfBest(other), 1);
}

TEST_F(LeaderboardTest, InALargeArenaOnlyARefreshFits) {
  for (int i = 0; i < 100; ++i) Vote(one, Add(), arena::Verdict::kTie);
  EXPECT_EQ(RatingOf(one).battles, 100);
  Vote(one, two, arena::Verdict::kTie);
  EXPECT_EQ(RatingOf(one).battles, 100);
  Must(leaderboard.Refresh());
  EXPECT_EQ(RatingOf(one).battles, 101);
}

}  // namespace
}  // namespace joust::control
