#include "control/trial/report.h"

#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/stats/proportion.h"
#include "control/trial/people.h"
#include "support/testing.h"

namespace joust::control {
namespace {

using testing::HasSubstr;

// Three contenders on 40 conversations. The first two are a grid, and "old" always says nothing.
class TrialReport : public testing::Test {
 protected:
  TrialReport() {
    record.trial.state = TrialState::kFinished;
    record.trial.plan = {.contenders = {{.name = "cold", .levels = {{"heat", "low"}}},
                                        {.name = "warm", .levels = {{"heat", "high"}}},
                                        {.name = "old", .part = 1}},
                         .factors = {{"heat", {"low", "high"}}},
                         .baseline = 2,
                         .conversations = 40};
    record.parts = {{}, {}, {.role = PartRole::kJudge}};
    record.read = [](size_t number) {
      AnsweredConversation answered{
          {{.history = {{"user", "Hi"}}}, {number < 20 ? "early" : "late"}}, number};
      answered.messages = {
          {0, {{.text = "Hello.", .unsafe = 0}}}, {1, {{.text = "Good day."}}}, {2, {{}}}};
      return answered;
    };
  }

  // `a` wins in the first `wins` conversations, and loses in the rest.
  void Judge(size_t a, size_t b, size_t wins) {
    for (size_t i = 0; i < 40; ++i) {
      const double odds = (i < wins ? 1 : -1) * (1 + static_cast<double>(i));
      record.verdicts.push_back({.conversation = i, .a = a, .b = b, .comparison = {odds, odds}});
    }
  }
  void Vote(size_t winner, size_t loser, size_t times) {
    for (size_t i = 0; i < times; ++i) {
      record.battles.push_back({"", i, winner, loser, "ann", arena::Verdict::kA});
    }
  }
  Json Report() const { return Must(ReportOn(record)); }
  std::string Conclusion() const { return StringOr(Report(), "conclusion"); }

  TrialRecord record;
};

TEST_F(TrialReport, AClearWinnerIsCalledOneWithItsFactorAndItsExamples) {
  Judge(1, 0, 36);
  Judge(0, 2, 36);
  const Json report = Report();
  EXPECT_EQ(report["ranking"], Json({"warm", "cold", "old"}));
  EXPECT_THAT(Conclusion(), HasSubstr("The judge clearly prefers warm to every other contender."));
  EXPECT_THAT(Conclusion(), HasSubstr("so it is better. No person has voted yet"));
  EXPECT_DOUBLE_EQ(report["contenders"]["warm"]["win_rate"], 0.9);
  const Json& effect = report["factors"]["heat"][1]["interval"];
  EXPECT_GT(effect[0], 0);
  EXPECT_TRUE((Interval{effect[0], effect[1]}.Contains(400 * std::log10(9.0) / 2)));
  EXPECT_NEAR(report["factors"]["heat"][0]["effect"], -std::midpoint<double>(effect[0], effect[1]),
              1e-6);
  EXPECT_EQ(report["examples"]["warm"]["wins"][0]["number"], 35);
  EXPECT_EQ(report["examples"]["warm"]["losses"][0]["number"], 39);
}

TEST_F(TrialReport, ACloseRaceHasALeaderAndSaysWhatItCannotTell) {
  Judge(0, 1, 23);
  Judge(0, 2, 38);
  const Json report = Report();
  EXPECT_EQ(report["best"], "cold");
  EXPECT_THAT(Conclusion(), HasSubstr("80 verdicts cannot tell it from warm."));
  EXPECT_EQ(report["contenders"]["warm"]["may_be_best"], true);
  EXPECT_EQ(report["contenders"]["old"]["may_be_best"], false);
  EXPECT_EQ(report["tags"]["late"]["leader"], "warm");
}

TEST_F(TrialReport, VotesNeverMoveTheJudgesFiguresButCanOverruleIt) {
  Judge(1, 0, 36);
  Judge(0, 2, 36);
  const Json judged = Report()["contenders"]["cold"]["rating"];
  Vote(0, 1, 3);
  EXPECT_EQ(Report()["best"], "warm");
  Vote(0, 1, 30);
  EXPECT_EQ(Report()["best"], "cold");
  EXPECT_EQ(Report()["contenders"]["cold"]["rating"], judged);
  EXPECT_THAT(Conclusion(), HasSubstr("The judge put warm first, and the votes overrule it."));
  for (TrialBattle& battle : record.battles) battle.standing = arena::VoterStanding::kExcluded;
  EXPECT_EQ(Report()["best"], "warm");
}

TEST_F(TrialReport, TheEstimateSaysHowManyVotesAreLeftUntilItIsClear) {
  Judge(1, 0, 24);
  Judge(0, 2, 36);
  Vote(1, 0, 2);
  Json report = Report();
  EXPECT_EQ(report["ranked_by"], "judge_and_people");
  EXPECT_GT(report["outlook"]["votes_to_settle"], 50);
  EXPECT_THAT(Conclusion(), testing::ContainsRegex("^warm leads.* more votes would settle it"));
  Vote(1, 0, 30);
  Vote(1, 2, 10);
  report = Report();
  EXPECT_EQ(report["outlook"]["state"], "clear");
  EXPECT_GT(report["contenders"]["warm"]["p_best"], 0.9);
  EXPECT_EQ(report["contenders"]["cold"]["may_be_best"], false);
}

TEST_F(TrialReport, VotersWhoDisagreeWidenPeoplesIntervals) {
  for (size_t i = 0; i < 120; ++i) {
    record.battles.push_back({"", i, i % 4 == 0 ? 0UZ : 1UZ, i % 4 == 0 ? 1UZ : 0UZ,
                              std::to_string(i), arena::Verdict::kA});
  }
  EXPECT_GT(Report()["contenders"]["warm"]["people_interval"][0], 1000);
  for (TrialBattle& battle : record.battles) battle.voter = std::to_string(battle.conversation % 4);
  EXPECT_LT(Report()["contenders"]["warm"]["people_interval"][0], 1000);
}

TEST_F(TrialReport, AVoterWhoAlwaysChoosesOneSideIsLeftOutWithAWarning) {
  for (size_t i = 0; i < 200; ++i) {
    const bool lazy = i % 5 == 0;
    record.battles.push_back({"", i % 40, i % 2, 1 - i % 2, lazy ? "lazy" : std::to_string(i % 5),
                              lazy || i % 2 == 1 ? arena::Verdict::kA : arena::Verdict::kB});
  }
  record.screened = ScreenBattles(record.trial.plan, record.battles, Enforcement::kOn);
  EXPECT_THAT(DumpJson(Report()["warnings"]), HasSubstr("The votes of lazy are left out."));
  EXPECT_EQ(Report()["people"]["votes"], 160);
}

TEST_F(TrialReport, WithoutAJudgeTheChecksRankAndItClaimsNothing) {
  record.trial.plan.rules = {"empty_rate<baseline", "rating>0"};
  const Json report = Report();
  EXPECT_EQ(report["ranking"].back(), "old");
  EXPECT_THAT(Conclusion(), HasSubstr("cannot say which writes best"));
  EXPECT_EQ(report["rules"][0]["passed"], true);
  EXPECT_EQ(report["rules"][1]["passed"], false);
  EXPECT_EQ(report["passed"], false);
}

TEST_F(TrialReport, AFailedContenderIsNotRankedAndAFailedJudgeFailsTheTrial) {
  record.parts[1].failure = "No such repo.";
  EXPECT_EQ(Report()["ranking"].size(), 2);
  EXPECT_EQ(Report()["contenders"]["old"]["error"], "No such repo.");
  EXPECT_EQ(Report()["passed"], true);
  record.parts[2].failure = "No such judge.";
  EXPECT_EQ(Report()["passed"], false);
}

TEST_F(TrialReport, AFailedCellGivesNoLevelTheCreditAndAFailedGuardGivesNoRate) {
  TrialPlan& plan = record.trial.plan;
  plan.contenders[0].levels["size"] = plan.contenders[1].levels["size"] = "small";
  plan.contenders[2].levels = {{"heat", "low"}, {"size", "large"}};  // Its counterpart is absent.
  Judge(0, 1, 20);
  Judge(2, 0, 38);
  EXPECT_NEAR(Report()["factors"]["heat"][0]["effect"], 0, 10);

  record.parts.push_back({.role = PartRole::kGuard, .model = {.findings = {.model = {"a/guard"}}}});
  EXPECT_EQ(Report()["contenders"]["cold"]["unsafe_rate"], 0);
  record.parts.back().failure = "It died.";
  EXPECT_TRUE(Report()["contenders"]["cold"]["unsafe_rate"].is_null());
}

TEST_F(TrialReport, WarnsOfAJudgeThatHasAContendersBase) {
  record.parts[0].model.findings.model = {"acme/tuned", "", "LlamaForCausalLM", 1'700};
  record.parts[2].model.findings.model = {"org/base", "", "LlamaForCausalLM", 360};
  EXPECT_TRUE(Report()["warnings"].empty());
  record.parts[2].model.findings.model.parameters = 1'700;
  EXPECT_THAT(DumpJson(Report()["warnings"]), HasSubstr("share its base model with 2 contenders"));
}

TEST(TrialParts, TakeTurnsAndEstimateTheTimeLeftFromThoseThatHaveRun) {
  using enum PartRole;
  std::vector<TrialPart> parts;
  for (const PartRole role : {kWriter, kWriter, kUser, kGuard, kJudge}) {
    parts.push_back(
        {.number = parts.size(), .role = role, .phase = FirstPhase(role, 2), .progress = {0, 10}});
  }
  parts[0].progress = {4, 10, 4, Seconds(8)};
  EXPECT_EQ(ProgressOf({.turns = 2}, parts), (Json{{"activity", "Writing replies, turn 1 of 2"},
                                                   {"done", 4},
                                                   {"total", 20},
                                                   {"seconds_left", 32}}));
  std::vector<size_t> order;
  for (auto due = DueParts(parts); !due.empty(); due = DueParts(parts)) {
    order.push_back(due.front()->number);
    Advance(parts[order.back()], 2);
  }
  EXPECT_THAT(order, testing::ElementsAre(0, 1, 2, 0, 1, 3, 4));
}

}  // namespace
}  // namespace joust::control
