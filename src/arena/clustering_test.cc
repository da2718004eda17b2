#include "arena/clustering.h"

#include <gmock/gmock.h>

#include <cmath>

#include "arena/bradley_terry.h"
#include "arena/random.h"

namespace joust::arena {
namespace {

// Four models. Each voter and each conversation has a liking of its own for the first.
VoteLog TastefulLog(uint32_t voters, uint32_t conversations, double taste, size_t votes) {
  Random random(7);
  std::vector<double> likings(voters + conversations + 2);
  for (double& liking : likings) liking = taste * random.Normal();
  VoteLog log{.models = {"a", "b", "c", "d"}};
  log.voters.resize(voters + 1);
  for (size_t i = 0; i < votes; ++i) {
    LoggedVote& vote = log.votes.emplace_back(random.Below(4));
    vote.b = (vote.a + 1 + random.Below(3)) % 4;
    vote.voter = voters == 0 ? 0 : 1 + random.Below(voters);
    vote.conversation = conversations == 0 ? 0 : 1 + random.Below(conversations);
    const double liking = likings[vote.voter] + likings[voters + 1 + vote.conversation];
    const double lead = (vote.a == 0 ? liking : 0) - (vote.b == 0 ? liking : 0);
    vote.score = random.Uniform() < WinChance(lead) ? 1 : 0;
  }
  return log;
}

// The jackknife by its definition: a whole new fit without each cluster.
double VarianceByRefitting(const VoteLog& log, uint32_t clusters,
                           const std::function<uint32_t(const LoggedVote&)>& cluster_of) {
  const double whole = FitRatings(log.Tallies()).at("a").rating;
  double sum = 0;
  for (uint32_t cluster = 0; cluster < clusters; ++cluster) {
    VoteLog rest = log;
    std::erase_if(rest.votes, [&](const LoggedVote& vote) { return cluster_of(vote) == cluster; });
    sum += std::pow(FitRatings(rest.Tallies()).at("a").rating - whole, 2);
  }
  return sum * (clusters - 1) / clusters;
}

Rating RatingOfA(const VoteLog& log) { return FitClustered(log).ratings().at("a"); }

TEST(Clustering, OneWayIsTheJackknifeWithStudentsInterval) {
  const VoteLog log = TastefulLog(6, 0, 100, 6000);
  const Rating rating = RatingOfA(log);
  const double expected = VarianceByRefitting(log, 6, [](const auto& v) { return v.voter - 1; });
  EXPECT_NEAR(rating.se / std::sqrt(expected), 1, 0.02);
  EXPECT_NEAR((rating.high() - rating.rating) / rating.se, 2.571, 0.05);  // Five degrees.
  EXPECT_EQ(rating.voters, 6);
  EXPECT_EQ(rating.rating, FitRatings(log.Tallies()).at("a").rating);
}

TEST(Clustering, TwoWaysAddUpLessWhatTheyShare) {
  const VoteLog log = TastefulLog(8, 10, 80, 4000);
  const double expected =
      VarianceByRefitting(log, 8, [](const auto& v) { return v.voter - 1; }) +
      VarianceByRefitting(log, 10, [](const auto& v) { return v.conversation - 1; }) -
      VarianceByRefitting(log, 80,
                          [](const auto& v) { return (v.voter - 1) * 10 + v.conversation - 1; });
  EXPECT_NEAR(RatingOfA(log).se / std::sqrt(expected), 1, 0.03);
}

TEST(Clustering, ChangesNothingForVotersThatAreUnnamedTrustedOrAlone) {
  VoteLog trusted = TastefulLog(6, 0, 100, 500);
  for (LoggedVoter& voter : trusted.voters) voter.standing = VoterStanding::kTrusted;
  for (const VoteLog& log : {TastefulLog(0, 0, 100, 500), trusted, TastefulLog(1, 1, 100, 500)}) {
    EXPECT_EQ(RatingOfA(log).high(), FitRatings(log.Tallies()).at("a").high());
  }
  EXPECT_EQ(RatingOfA(trusted).voters, RatingOfA(trusted).battles);
}

TEST(Clustering, ACountIsAsManyVotes) {
  const VoteLog single = TastefulLog(5, 0, 100, 300);
  VoteLog twice = single;
  twice.votes.append_range(single.votes);
  VoteLog counted = single;
  for (LoggedVote& vote : counted.votes) vote.count = 2;
  EXPECT_NEAR(RatingOfA(counted).high(), RatingOfA(twice).high(), 1e-6);
}

TEST(Clustering, OneVotersDoingIsNoSignificantLead) {
  VoteLog log = TastefulLog(0, 0, 0, 1000);
  log.voters.emplace_back("fan");
  log.votes.push_back({.a = 0, .b = 1, .voter = 1, .score = 1, .count = 300});
  EXPECT_EQ(FitRatings(log.Tallies()).at("a").worst_rank, 1);
  EXPECT_EQ(RatingOfA(log).worst_rank, 4);
  EXPECT_EQ(FitClustered(log, Anchor{"a"}).ratings().at("a").se, 0);
}

TEST(Clustering, TakesALogWithoutVotes) {
  EXPECT_THAT(FitClustered({.models = {"a", "b"}, .votes = {{.a = 0, .b = 1}}}).ratings(),
              testing::IsEmpty());
}

}  // namespace
}  // namespace joust::arena
