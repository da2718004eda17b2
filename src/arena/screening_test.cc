#include "arena/screening.h"

#include <gmock/gmock.h>

#include "arena/matchmaking.h"
#include "arena/newcomer_alarm.h"
#include "arena/snapshot.h"

namespace joust::arena {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Ten models, of which m9 is broken and the rest are equal. Twenty honest voters have begun.
class Screening : public testing::Test {
 protected:
  using Habit = std::function<float(const LoggedVote&)>;

  Screening() {
    for (int model = 0; model < 10; ++model) log.models.push_back("m" + std::to_string(model));
    for (int voter = 0; voter < 20; ++voter) Deal("honest", 100, honest);
  }

  void Deal(const std::string& name, int battles, const Habit& habit) {
    const auto voter = static_cast<uint32_t>(log.voters.size());
    log.voters.push_back({name});
    for (int i = 0; i < battles; ++i) {
      const auto [a, b] = PickPair(10, random());
      LoggedVote& vote = log.votes.emplace_back(a, b, voter);
      vote.score = habit(vote);
    }
  }

  static Habit Only(uint32_t model, float score) {
    return [=](const LoggedVote& vote) {
      if (vote.a == model) return score;
      return vote.b == model ? 1 - score : LoggedVote::kSkipped;
    };
  }

  std::vector<std::string> Flagged() const {
    std::vector<std::string> lines;
    for (const auto& [voter, evidence] : ScreenVoters(log)) {
      lines.push_back(log.voters[voter].name + ": " + evidence);
    }
    return lines;
  }

  Random random{3};
  VoteLog log;
  Habit honest = [this](const LoggedVote& vote) {
    const double lead = (vote.b == 9 ? 900 : 0) - (vote.a == 9 ? 900 : 0);
    return random.Uniform() < WinChance(lead) ? 1.0F : 0.0F;
  };
};

TEST_F(Screening, FlagsWhoSkipsToAModelToVoteForItOrAgainstIt) {
  Deal("fan", 60, Only(1, 1));
  Deal("foe", 60, Only(2, 0));
  Deal("honest", 100, honest);
  EXPECT_THAT(Flagged(), ElementsAre(testing::ContainsRegex("fan: .*with m1 .*on 0 of .*voted for"),
                                     testing::ContainsRegex("foe: .*with m2 .*voted against")));
}

TEST_F(Screening, SparesWhoSkipsAtRandomOrVotesOnlyOnEasyBattlesOrHasAFavourite) {
  Deal("idle", 3000, [this](const LoggedVote& vote) {
    return random.Uniform() < 0.95 ? LoggedVote::kSkipped : honest(vote);
  });
  Deal("unsure", 500, Only(9, 0));
  Deal("devoted", 500, [this](const LoggedVote& vote) {
    return vote.a == 1 || vote.b == 1 ? Only(1, 1)(vote) : honest(vote);
  });
  EXPECT_THAT(Flagged(), IsEmpty());
}

TEST_F(Screening, SparesWhoStopsVotingAfterAModelHasGone) {
  Deal("tired", 0, honest);
  const auto voter = static_cast<uint32_t>(log.voters.size() - 1);
  log.votes.push_back({.a = 1, .b = 2, .voter = voter, .score = 1, .count = 4});
  log.votes.push_back({.a = 2, .b = 3, .voter = voter, .count = 100});
  EXPECT_THAT(Flagged(), IsEmpty());
  log.votes.push_back({.a = 1, .b = 2, .score = 0});  // It was there all the time.
  EXPECT_THAT(Flagged(), testing::SizeIs(1));
}

TEST_F(Screening, AccountsThatAreTooSmallAloneAreFlaggedAsARing) {
  const auto add_account = [this] {
    Deal("sock", 0, honest);
    const auto voter = static_cast<uint32_t>(log.voters.size() - 1);
    log.votes.push_back({.a = 3, .b = 4, .voter = voter, .count = 4});
    log.votes.push_back({.a = 2, .b = 5, .voter = voter, .count = 4});
    log.votes.push_back({.a = 1, .b = 2, .voter = voter, .score = 1, .count = 2});
  };
  add_account();
  EXPECT_THAT(Flagged(), IsEmpty());
  for (int i = 0; i < 9; ++i) add_account();
  EXPECT_THAT(Flagged(),
              testing::AllOf(testing::SizeIs(10), testing::Each(HasSubstr("10 voters"))));
}

TEST_F(Screening, FlagsWhoKeepsToOneSideButNotWhoLeansOrIsApproved) {
  Deal("left", 40, [](const LoggedVote&) { return 1.0F; });
  Deal("right", 40, [](const LoggedVote&) { return 0.0F; });
  Deal("ties", 100, [](const LoggedVote&) { return 0.5F; });
  Deal("leaning", 2000,
       [this](const LoggedVote& vote) { return random.Uniform() < 0.4 ? 1.0F : honest(vote); });
  Deal("cleared", 40, [](const LoggedVote&) { return 1.0F; });
  log.voters.back().standing = VoterStanding::kCleared;
  EXPECT_THAT(Flagged(), ElementsAre(HasSubstr("left: They chose the reply shown as A in 40 of"),
                                     HasSubstr("right: They chose the reply shown as B")));
}

TEST_F(Screening, AFileThatListsEveryWinnerFirstHasNoOneSidedVoter) {
  for (LoggedVote& vote : log.votes) {
    if (std::exchange(vote.score, 1) == 0) std::swap(vote.a, vote.b);
  }
  EXPECT_THAT(Flagged(), IsEmpty());
}

TEST_F(Screening, ACrowdOfOneVoteAccountsRaisesAnAlarm) {
  for (int i = 0; i < 500; ++i) Deal("guest", 1, honest);
  EXPECT_THAT(FindNewcomerAlarms(log), IsEmpty());
  for (int i = 0; i < 750; ++i) Deal("sock", 1, Only(4, 1));
  EXPECT_THAT(FindNewcomerAlarms(log),
              ElementsAre(testing::Field(&NewcomerAlarm::evidence,
                                         testing::ContainsRegex("^m4 wins .* voting for it"))));
}

}  // namespace
}  // namespace joust::arena
