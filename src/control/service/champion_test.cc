#include "control/service/champion.h"

#include <nlohmann/json.hpp>

#include "control/service/retirements.h"
#include "support/voted_arena.h"

namespace joust::control {
namespace {

using arena::Verdict;

class ChampionTest : public VotedArena {
 protected:
  static RecordOptions Ineligible(std::string_view rule, bool binds) {
    return {.ineligible_if = {Must(Ineligibility::Parse(rule, RecordOf({}, {})))},
            .rules_bind_champion = binds};
  }
  void Beat(const std::string& winner, const std::string& loser, int wins = 60, int losses = 15) {
    Vote(winner, loser, Verdict::kA, wins);
    Vote(winner, loser, Verdict::kB, losses);
  }
  std::string AfterReview(const RecordOptions& records = {}) {
    Champion own(*store, leaderboard, audit, evaluation, records);
    Must(own.Review(*Must(audit.Screen())));
    return Must(own.Current()).value_or(Submission{"nobody"}).id;
  }
  void Deactivate(const std::string& id) const {
    Must(store->ChangeStatus({id, Status::kDeployed, Status::kInactive}));
  }

  Champion champion{*store, leaderboard, audit, evaluation, {}};
  Principal root{"root", Role::kAdmin};
};

TEST_F(ChampionTest, ANewServerHasTheOldestUntilThereIsEvidence) {
  const std::string slow = Add();
  EXPECT_EQ(AfterReview(), "nobody");
  const std::string quick = Deploy();
  EXPECT_EQ(AfterReview(), quick);
  Must(store->ChangeStatus({slow, Status::kPending, Status::kDeployed}));
  EXPECT_EQ(AfterReview(), slow);
  Beat(quick, slow, 12, 6);
  EXPECT_EQ(AfterReview(), slow);
  Beat(quick, slow);
  EXPECT_EQ(AfterReview(), quick);
  EXPECT_EQ(Must(champion.Show())["history"][0]["cause"], "votes");
}

TEST_F(ChampionTest, AnUpgradeKeepsWhatTheFormerRuleChose) {
  const std::string old = Deploy();
  const std::string eligible = Deploy();
  const std::string highest = Deploy(100);
  Beat(eligible, old, 2, 1);
  Beat(highest, eligible, 2, 1);
  Must(store->champions().Append({.number = 1, .cause = ChampionCause::kUpgrade}));
  EXPECT_EQ(AfterReview(Ineligible("max_output_tokens!=64", false)), eligible);
  EXPECT_EQ(Must(champion.Show())["history"].size(), 1);
}

TEST_F(ChampionTest, OnlyTheOperatorsOwnRulesKeepAModelFromIt) {
  const std::string old = Deploy();
  const std::string wordy = Deploy(100);
  Beat(wordy, old);
  EXPECT_EQ(AfterReview(Ineligible("max_output_tokens!=64", true)), old);
  EXPECT_EQ(AfterReview(Ineligible("max_output_tokens!=64", false)), wordy);
}

TEST_F(ChampionTest, AVacancyGoesToTheSafestChoiceOrElseBackToTheLastChampion) {
  const std::vector ids{Deploy(), Deploy(), Deploy(), Deploy(), Deploy()};
  Must(champion.Set(root, ids[2], false, ""));
  Must(champion.Set(root, ids[3], true, ""));
  Deactivate(ids[3]);
  EXPECT_EQ(AfterReview(), ids[2]);
  EXPECT_EQ(Must(champion.Show())["pinned"], false);
  Beat(ids[1], ids[0], 30, 20);
  Beat(ids[4], ids[0], 3, 0);
  Deactivate(ids[2]);
  EXPECT_EQ(AfterReview(), ids[1]);
  EXPECT_TRUE(Fails(champion.Set(root, ids[2], false, ""), Code::kConflict, "It is inactive."));
}

TEST_F(ChampionTest, OneThatComesBackHasItsPlaceAndItsPinAgain) {
  const std::vector ids{Deploy(), Deploy()};
  Must(champion.Set(root, ids[1], true, ""));
  Deactivate(ids[1]);
  EXPECT_EQ(AfterReview(), ids[0]);
  Must(store->ChangeStatus({ids[1], Status::kInactive, Status::kPending}));
  Must(store->ChangeStatus({ids[1], Status::kPending, Status::kDeployed}));
  EXPECT_EQ(AfterReview(), ids[1]);
  EXPECT_EQ(Must(champion.Show())["pinned"], true);
}

TEST_F(ChampionTest, RollbacksGoFurtherBackAndPinWhatTheVotesWouldUndo) {
  const std::vector ids{Deploy(), Deploy(), Deploy()};
  EXPECT_TRUE(Fails(champion.RollBack(root, ""), Code::kConflict, "No earlier champion"));
  Must(champion.Set(root, ids[1], false, ""));
  Beat(ids[2], ids[1]);
  EXPECT_EQ(AfterReview(), ids[2]);
  EXPECT_EQ(Must(champion.RollBack(root, "Too slow."))["pinned"], true);
  EXPECT_EQ(AfterReview(), ids[1]);
  const Retirements retirements(*store, audit, evaluation, {.retirement = {.keep = 1}}, [] {});
  EXPECT_EQ(Must(retirements.Review()).at(1).outcome, arena::RetirementOutcome::kExempt);
  EXPECT_EQ(Must(champion.RollBack(root, ""))["submission_id"], ids[0]);

  Must(champion.Set(root, ids[1], false, ""));
  Must(champion.SetPinned(root, false, ""));
  EXPECT_EQ(AfterReview(), ids[2]);
  EXPECT_TRUE(Fails(champion.SetPinned({"ann"}, true, ""), Code::kForbidden));
}

}  // namespace
}  // namespace joust::control
