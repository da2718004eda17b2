#include "arena/succession.h"

#include <gmock/gmock.h>

#include "arena/clustering.h"
#include "arena/retirement.h"

namespace joust::arena {
namespace {

using testing::HasSubstr;

class Succession : public testing::Test {
 protected:
  // So many new voters each see "new" win and lose against "old" so often.
  void Vote(int voters, float wins, float losses) {
    for (int i = 0; i < voters; ++i) {
      const auto voter = static_cast<uint32_t>(log.voters.size());
      log.voters.emplace_back();
      log.votes.push_back({.a = 1, .b = 0, .voter = voter, .score = 1, .count = wins});
      log.votes.push_back({.a = 1, .b = 0, .voter = voter, .score = 0, .count = losses});
    }
  }
  Challenge Case() const {
    return StrongestChallenge(FitClustered(log), "old", log.models, quorum).value_or(Challenge());
  }
  bool TakesOver() const { return !Case().id.empty() && Case().succeeds(); }
  RetirementDecision FateOfOld() const {
    return DecideRetirements(FitClustered(log), log.models, {},
                             {.keep = 1, .battle_cap = 500, .quorum = quorum})[0];
  }

  VoteLog log{.models = {"old", "new"}};
  Quorum quorum;
};

TEST_F(Succession, ALeadIsNotEnoughWithoutEvidence) {
  Vote(20, 3, 2);
  EXPECT_GT(Case().gap, 60);
  EXPECT_FALSE(TakesOver());
  Vote(40, 3, 2);
  EXPECT_TRUE(TakesOver());
  quorum.pushed_down = {"new"};
  EXPECT_TRUE(TakesOver());
  quorum.pushed_up = {"new"};
  EXPECT_THAT(Case().Explain("old"), HasSubstr("new and regular voters disagree about new"));
  EXPECT_FALSE(TakesOver());
  EXPECT_FALSE(FateOfOld().retire());
}

TEST_F(Succession, ASweepCountsOnceItIsLongEnough) {
  Vote(10, 1, 0);
  EXPECT_FALSE(TakesOver());
  Vote(10, 1, 0);
  EXPECT_TRUE(TakesOver());
}

TEST_F(Succession, AFewVotersDecideOnlyIfTheyAreTrustedOrThatIsTheRule) {
  Vote(3, 90, 10);
  EXPECT_FALSE(TakesOver());
  EXPECT_THAT(FateOfOld().explanation, HasSubstr("come from 3 voters, and 10 are needed"));
  EXPECT_EQ(SafestChoice(FitClustered(log), log.models, quorum), std::nullopt);
  quorum.min_voters = 3;
  EXPECT_TRUE(TakesOver());

  quorum = {};
  for (LoggedVoter& voter : log.voters) voter.standing = VoterStanding::kTrusted;
  EXPECT_TRUE(TakesOver());
  EXPECT_TRUE(FateOfOld().retire());
  EXPECT_EQ(SafestChoice(FitClustered(log), log.models, quorum), "new");
}

TEST_F(Succession, OneVoterAmongManyDecidesNothingEvenAtTheCap) {
  Vote(300, 1, 1);
  for (const float votes : {200.0F, 300.0F, 5000.0F}) {
    Vote(1, votes, 0);
    EXPECT_FALSE(TakesOver()) << votes;
    EXPECT_FALSE(FateOfOld().retire()) << votes;
  }
}

TEST_F(Succession, NorDoAFewWhoHideBehindOthersWithOneVoteEach) {
  Vote(7, 0, 1);
  Vote(5, 100, 0);
  EXPECT_THAT(Case().objection, HasSubstr("a few voters have cast most"));
}

}  // namespace
}  // namespace joust::arena
