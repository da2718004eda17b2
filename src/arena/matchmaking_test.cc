#include "arena/matchmaking.h"

#include <gtest/gtest.h>

#include <map>

#include "arena/bradley_terry.h"

namespace joust::arena {
namespace {

using Ids = std::vector<std::string>;

constexpr int kPicks = 10'000;

// Five models, 70 points apart and well measured.
std::vector<PairTally> MatchLadder() {
  return {{"a", "b", 6000, 4000},
          {"b", "c", 6000, 4000},
          {"c", "d", 6000, 4000},
          {"d", "e", 6000, 4000}};
}

// The share of battles for each ordered pair, as "ab", and for each model.
std::map<std::string, double> Shares(const std::vector<PairTally>& tallies, const Ids& ids,
                                     const MatchPolicy& policy = {},
                                     const std::vector<PairTally>& verdicts = {}) {
  const Estimates estimates(JudgedCandidates(tallies, verdicts), tallies);
  const Matchmaker matchmaker(FitSnapshot(tallies), estimates, ids, policy);
  std::map<std::string, double> shares;
  for (uint64_t seed = 0; seed < kPicks; ++seed) {
    const auto [a, b] = matchmaker.Pick(seed);
    EXPECT_NE(a, b);
    for (const std::string& key : {ids.at(a), ids.at(b), ids[a] + ids[b]}) {
      shares[key] += 1.0 / kPicks;
    }
  }
  return shares;
}

TEST(PickPair, EveryOrderedPairIsEquallyLikely) {
  std::map<std::pair<size_t, size_t>, int> counts;
  for (uint64_t seed = 0; seed < 12'000; ++seed) ++counts[PickPair(4, seed)];
  EXPECT_EQ(counts.size(), 12);
  for (const auto& [pair, count] : counts) {
    EXPECT_NE(pair.first, pair.second);
    EXPECT_NEAR(count, 1000, 120);
  }
}

TEST(Matchmaker, FavoursTheTopTwoOnEitherSideAndKeepsTestingTheCut) {
  auto shares = Shares(MatchLadder(), {"e", "d", "c", "b", "a"}, {.keep = 1});
  EXPECT_NEAR(shares["ab"], 0.425, 0.02);
  EXPECT_NEAR(shares["ba"], 0.425, 0.02);
  for (const char* id : {"c", "d", "e"}) EXPECT_NEAR(shares[id], 0.05, 0.01);
}

TEST(Matchmaker, TheLeastTriedOfTheTopMeetsThoseBelowTheCut) {
  std::vector<PairTally> tallies = MatchLadder();
  tallies.push_back({"d", "e", 6000, 4000});
  tallies.push_back({"a", "b", 6000, 4000});
  tallies.push_back({"a", "b", 6000, 4000});
  auto shares = Shares(tallies, {"a", "b", "c", "d", "e"}, {.keep = 4});
  EXPECT_NEAR(shares["ce"] + shares["ec"], 0.2, 0.02);
}

TEST(Matchmaker, ANewcomerGetsItsFloorAfterABadStart) {
  std::vector<PairTally> tallies = MatchLadder();
  tallies.push_back({"n", "e", 5, 90});
  const Ids ids{"a", "b", "c", "n"};
  EXPECT_NEAR(Shares(tallies, ids, {.cut_share = 0})["n"], 0.2, 0.02);
  tallies.push_back({"n", "e", 0, 5});
  EXPECT_EQ(Shares(tallies, ids, {.cut_share = 0})["n"], 0);
}

TEST(Matchmaker, LinksModelsWithoutVotesAndOtherGroupsToTheLeader) {
  std::vector<PairTally> tallies = MatchLadder();
  tallies.push_back({"x", "y", 9000, 1000});
  auto shares = Shares(tallies, {"n", "y", "a", "b", "c"});
  EXPECT_GT(shares["an"] + shares["na"], 0.2);
  EXPECT_GT(shares["y"], 0.09);  // It shares the newcomers' fifth.
}

TEST(Matchmaker, FollowsTheJudgeButNotInEveryBattle) {
  const Ids ids{"a", "b", "c", "d", "e"};
  auto shares = Shares({}, ids, {}, MatchLadder());
  EXPECT_GT(shares["a"], 1.5 * shares["e"]);
  // Two fifths of the 40% of the battles that are drawn without the judge.
  EXPECT_GT(shares["e"], 0.16);
  EXPECT_NEAR(Shares({}, ids, {.cut_share = 0, .unjudged_share = 1}, MatchLadder())["e"], 0.4,
              0.02);
}

TEST(Matchmaker, IsEvenWithoutVotesOrWhenAskedToBe) {
  const Ids ids{"a", "b", "c", "d", "e"};
  for (auto shares :
       {Shares({}, ids), Shares(MatchLadder(), ids, {.pairing = Pairing::kUniform})}) {
    for (const std::string& id : ids) EXPECT_NEAR(shares[id], 0.4, 0.02);
  }
  EXPECT_NEAR(Shares(MatchLadder(), {"a", "e"})["ae"], 0.5, 0.02);
}

TEST(Matchmaker, TheSeedDecides) {
  const Ids ids{"a", "b", "c", "n"};
  EXPECT_EQ(Shares(MatchLadder(), ids), Shares(MatchLadder(), ids));
}

}  // namespace
}  // namespace joust::arena
