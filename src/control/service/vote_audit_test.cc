#include "control/service/vote_audit.h"

#include <nlohmann/json.hpp>

#include "control/service/retirements.h"
#include "control/service/voter_rules.h"
#include "support/voted_arena.h"

namespace joust::control {
namespace {

using enum arena::Verdict;
using testing::ElementsAre;
using testing::IsEmpty;

class VoteAuditTest : public VotedArena {
 protected:
  void Rig() {
    Vote(one, two, kA, 20);
    Vote(one, two, kB, 20);
    Vote(two, three, kTie, 20);
    Vote(one, two, kA, 8, "eve");
    Vote(two, three, std::nullopt, 30, "eve");
    Vote(three, one, kB, 8, "eve");
  }
  int64_t BattlesOf(const std::string& id) {
    return Must(leaderboard.Current())->plain.ratings().at(id).battles;
  }

  std::string one = Deploy();
  std::string two = Deploy();
  std::string three = Deploy();
  VoterRules rules{*store, audit, leaderboard, {}};
};

TEST_F(VoteAuditTest, AFlaggedVoterIsLeftOutUntilAnAdminSaysOtherwise) {
  Rig();
  EXPECT_EQ(Must(audit.Screen())->ratings().at(one).battles, 40);
  EXPECT_EQ(BattlesOf(one), 40);
  EXPECT_EQ(Must(rules.ListExcluded())[0]["flagged"], true);

  EXPECT_EQ(rules.Include("root", "app/eve"), 16);
  Vote(one, two, kA, 1, "eve");
  EXPECT_EQ(Must(VoteAudit(*store, {}).Screen())->ratings().at(one).voters, 41);
  EXPECT_EQ(BattlesOf(one), 57);

  Must(rules.Trust("root", "app/eve"));
  EXPECT_EQ(Must(leaderboard.Current())->plain.ratings().at(one).voters, 57);
  Must(rules.Untrust("root", "app/eve"));
  EXPECT_TRUE(Fails(rules.Untrust("root", "app"), Code::kConflict, "No admin has trusted"));
  Must(audit.Screen());
  EXPECT_EQ(BattlesOf(one), 40);
}

TEST_F(VoteAuditTest, ADryRunOnlyReports) {
  Rig();
  VoteAudit dry(*store, {.screening = Enforcement::kDryRun});
  Must(dry.Screen());
  EXPECT_THAT(dry.screening()->spared, ElementsAre(testing::Field(&Exclusion::voter, "app/eve")));
  EXPECT_EQ(BattlesOf(one), 56);
}

TEST_F(VoteAuditTest, ALateVoteReplacesItsSkip) {
  Vote(one, two, std::nullopt, 1, "ann");
  Vote(one, two, kA, 1500, "bob");  // More than a page.
  EXPECT_EQ(Must(audit.Refresh())->ratings().at(one).voters, 1);
  Must(store->votes().CastOwn("1", "app", kB, ""));
  const arena::Rating rating = Must(audit.Refresh())->ratings().at(one);
  EXPECT_EQ(std::pair(rating.battles, rating.voters), std::pair(1501L, 2L));
}

TEST_F(VoteAuditTest, AnAlarmHoldsBackADecision) {
  Vote(one, two, kA, 50);
  Vote(one, two, kB, 50);
  for (int user = 0; user < 150; ++user) Vote(one, two, kB, 1, std::to_string(user));
  Must(audit.Screen());
  EXPECT_EQ(Must(rules.Overview())["alarms"].size(), 2);
  const Retirements retirements(*store, audit, evaluation, {.retirement = {.keep = 1}}, [] {});
  EXPECT_THAT(Must(retirements.Review()).at(0).objection, testing::HasSubstr("disagree"));
}

TEST_F(VoteAuditTest, OnlyRetirementsThatRestedOnAnExcludedKeyAreUndone) {
  for (int i = 0; i < 100; ++i) {
    const std::string id = "honest" + std::to_string(i);
    Must(
        store->battles().Add({.id = id, .owner = "shop", .a = {one}, .b = {i < 98 ? three : two}}));
    Must(store->votes().CastOwn(id, "shop", i < 70 ? kA : kTie, ""));
  }
  for (int user = 0; user < 100; ++user)
    Vote(one, two, user < 80 ? kA : kB, 1, std::to_string(user));
  Retirements retirements(*store, audit, evaluation, {.retirement = {.keep = 1}}, [] {});
  Must(retirements.Enforce(*Must(audit.Screen())));
  EXPECT_THAT(Must(store->RetiredSince({})), ElementsAre(two, three));

  Must(rules.Exclude({"app/0", Now(), "root"}));
  EXPECT_THAT(Must(retirements.CausedBy("app/0")), IsEmpty());
  Must(rules.Exclude({"app/*", Now(), "root"}));
  EXPECT_TRUE(Fails(rules.Include("root", "app/0"), Code::kConflict, "Include app/* first"));
  const std::vector<std::string> caused = Must(retirements.CausedBy("app/*"));
  EXPECT_THAT(caused, ElementsAre(two));
  Must(retirements.Undo({"root"}, caused));
  EXPECT_EQ(Must(store->GetSubmission(two)).status, Status::kPending);
  EXPECT_THAT(Must(retirements.CausedBy("app/*")), IsEmpty());
}

}  // namespace
}  // namespace joust::control
