// What every VoteStore must do.

#include <atomic>
#include <thread>

#include "contract/databases.h"

namespace joust::control {
namespace {

using testing::ElementsAre;
using VoteContract = StoreTest;

TEST_P(VoteContract, AVoterMayHaveAnyName) {
  const std::string a = Add();
  const std::string user = RandomHex(8000) + std::string("\0\xff", 2);
  for (const std::string id : {"1", "2"}) {
    AddBattle(id, a, a, user + id);
    EXPECT_TRUE(
        Fails(store->votes().CastOwn(id, "app", arena::Verdict::kA, user), Code::kNotFound));
    Must(store->votes().CastOwn(id, "app", arena::Verdict::kA, user + id));
    Must(store->replies().Add({id, At(0), "app", user + id, "chat", a, "test"}));
  }
  EXPECT_EQ(store->voters().Exclude({"app/" + user + "1"}), 1);
  EXPECT_EQ(store->voters().Exclude({"app/" + user + "1"}), 0);
  EXPECT_EQ(Must(store->voters().Exclusions()).at(0).voter, "app/" + user + "1");
  EXPECT_THAT(Must(store->votes().VotesAfter(kPerson, 0)).items,
              ElementsAre(testing::Field(&VotedBattle::battle,
                                         testing::Field(&arena::Battle::user_id, user + "2"))));
  EXPECT_EQ(Must(store->replies().ActivityIn("test")).size(), 2);
}

TEST_P(VoteContract, AKeyAndItsUsersAreExcludedAndIncludedInAnyOrder) {
  const std::string a = Add();
  const std::string b = Add();
  int battles = 0;
  const auto vote = [&](const std::string& owner, const std::string& user) {
    const std::string id = std::to_string(++battles);
    Must(store->battles().Add({.id = id, .owner = owner, .user_id = user, .a = {a}, .b = {b}}));
    Must(store->votes().CastOwn(id, owner, arena::Verdict::kA, ""));
  };
  const auto counted = [&] { return Tallies(*store).at(0).a_wins; };
  for (const char* user : {"", "ann", "bob", "*"}) vote("shop", user);
  vote("", "account-shop");
  vote("shop/eu", "ann");  // Another key.
  vote("shops", "ann");
  VoterStore& voters = store->voters();

  EXPECT_EQ(voters.Exclude({.voter = "shop/*"}), 1);  // Screening has flagged the user "*".
  EXPECT_EQ(voters.Exclude({"shop/ann", At(1), "root"}), 1);
  EXPECT_EQ(voters.Exclude({"shop/*", At(2), "root"}), 3);
  vote("shop", "new");
  EXPECT_EQ(counted(), 2);
  EXPECT_EQ(Must(store->votes().VotesAfter(kPerson, 0)).items.size(), 2);
  EXPECT_EQ(voters.Exclude({"shop/bob", At(3), "root"}), 0);
  EXPECT_EQ(voters.Include("shop/ann"), 0);
  EXPECT_EQ(voters.Include("shop/*"), 5);
  EXPECT_EQ(counted(), 7);
  EXPECT_TRUE(Fails(voters.Exclude({"sho/*", At(4), "root"}), Code::kNotFound));
}

TEST_P(VoteContract, ScreeningCannotExcludeAnApprovedVoter) {
  AddBattle("1", Add(), Add(), "ann");
  Must(store->voters().Approve({"app/ann", arena::VoterStanding::kCleared, At(1), "root"}));
  Must(store->voters().Exclude({.voter = "app/ann"}));
  EXPECT_THAT(Must(store->voters().Exclusions()), testing::IsEmpty());
  Must(store->voters().Approve({"app/ann", arena::VoterStanding::kOrdinary}));
  Must(store->voters().Exclude({.voter = "app/ann"}));
  EXPECT_EQ(Must(store->voters().Exclusions()).size(), 1);
}

TEST_P(VoteContract, AFollowerGetsEachNewVoteOnceHoweverOldItsBattle) {
  const std::string a = Add();
  const std::string b = Add();
  AddBattle("old", a, b, "ann");
  AddBattle("new", a, b);
  VoteStore& votes = store->votes();
  Must(votes.CastOwn("new", "app", arena::Verdict::kB, ""));
  const VoteCursors end = Must(votes.End());
  const std::vector<DealtVote> dealt = Must(votes.DealtAfter(0)).items;
  ASSERT_EQ(dealt.size(), 2);
  EXPECT_EQ(std::tie(dealt[0].voter, dealt[0].key, dealt[0].unnamed, dealt[0].verdict),
            std::tuple("app/ann", "app", false, std::nullopt));
  EXPECT_EQ(std::tie(dealt[1].number, dealt[1].unnamed), std::tuple(end.dealt, true));

  AddTrial("trial");
  Must(votes.Cast("battle-trial", {{"bob"}, arena::Verdict::kA}));
  Must(votes.CastOwn("old", "app", arena::Verdict::kTie, ""));
  const Page<DealtVote> cast = Must(votes.CastAfter(end.cast));
  EXPECT_THAT(cast.items, ElementsAre(testing::Field(&DealtVote::number, dealt[0].number)));
  EXPECT_THAT(Must(votes.CastAfter(cast.cursor)).items, testing::IsEmpty());
}

TEST_P(VoteContract, OfTwoChangesOfTheChampionOneWins) {
  EXPECT_EQ(Must(store->champions().Latest()).number, 0);
  EXPECT_EQ(store->champions().Append({1, "one"}), true);
  EXPECT_EQ(Connect()->champions().Append({1, "two"}), false);
  EXPECT_EQ(Must(store->champions().Latest()).submission_id, "one");
}

TEST_P(VoteContract, AVoteCountsOnce) {
  const std::string a = Add();
  const std::string b = Add();
  for (const char* id : {"1", "2", "3"}) AddBattle(id, a, b);
  EXPECT_TRUE(
      Fails(store->votes().CastOwn("1", "stranger", arena::Verdict::kA, ""), Code::kNotFound));
  EXPECT_EQ(Must(store->votes().CastOwn("1", "app", arena::Verdict::kA, "")).b, b);
  Must(store->votes().CastOwn("1", "app", arena::Verdict::kA, ""));
  EXPECT_TRUE(Fails(store->votes().CastOwn("1", "app", arena::Verdict::kB, ""), Code::kConflict,
                    "already has the vote 'a'"));
  Must(store->votes().CastOwn("2", "app", arena::Verdict::kBothBad, ""));
  EXPECT_THAT(Tallies(*Connect()), ElementsAre(arena::PairTally{a, b, 1, 0, 0, 1}));
}

TEST_P(VoteContract, ACursorGivesOnlyTheCountsThatHaveChanged) {
  const std::string a = Add();
  const std::string b = Add();
  const auto vote = [&](const std::string& id, const std::string& first,
                        const std::string& second) {
    AddBattle(id, first, second);
    Must(store->votes().CastOwn(id, "app", arena::Verdict::kTie, ""));
  };
  vote("1", a, b);
  vote("2", b, a);
  const int64_t cursor = Must(store->votes().TalliesAfter(kPerson, 0)).cursor;
  EXPECT_THAT(Must(store->votes().TalliesAfter(kPerson, cursor)).items, testing::IsEmpty());
  vote("3", a, b);
  EXPECT_THAT(
      Must(store->votes().TalliesAfter(kPerson, cursor)).items,
      ElementsAre(testing::Field(&arena::LengthTally::votes, arena::PairTally{a, b, 0, 0, 2})));
}

TEST_P(VoteContract, OfRacingVotesExactlyOneWins) {
  constexpr int kBattles = 20;
  const std::string a = Add();
  const std::string b = Add();
  for (int i = 0; i < kBattles; ++i) AddBattle(std::to_string(i), a, b);
  std::atomic<int> accepted = 0;
  const auto vote_on_all = [&](Store* connection, arena::Verdict verdict) {
    for (int i = 0; i < kBattles; ++i)
      accepted += connection->votes().CastOwn(std::to_string(i), "app", verdict, "") ? 1 : 0;
  };
  {
    const std::unique_ptr<Store> other = Connect();
    const std::jthread one(vote_on_all, store.get(), arena::Verdict::kA);
    const std::jthread two(vote_on_all, store.get(), arena::Verdict::kB);
    const std::jthread three(vote_on_all, other.get(), arena::Verdict::kTie);
  }
  EXPECT_EQ(accepted, kBattles);
  EXPECT_EQ(Tallies(*store).at(0).total(), kBattles);
}

TEST_P(VoteContract, ABattleTakesOneVoteFromEachVoterToWhomItWasDealt) {
  using enum arena::Verdict;
  const std::string a = Add();
  const std::string b = Add();
  AddBattle("1", a, b, "ann");
  VoteStore& votes = store->votes();
  EXPECT_TRUE(Fails(votes.Cast("1", {{"bob"}, kB}), Code::kNotFound, "not dealt"));
  EXPECT_TRUE(Fails(votes.Deal("2", {"bob"}, At(1)), Code::kNotFound, "no battle"));
  for (int twice = 0; twice < 2; ++twice) {
    Must(votes.Deal("1", {"bob"}, At(1)));
    Must(votes.Cast("1", {{"bob"}, kB}));
  }
  EXPECT_TRUE(Fails(votes.Cast("1", {{"bob"}, kA}), Code::kConflict, "already has the vote 'b'"));
  Must(votes.CastOwn("1", "app", kA, "ann"));
  EXPECT_THAT(Tallies(*store), ElementsAre(arena::PairTally{a, b, 1, 1}));

  std::vector<std::string> voters;
  for (const VotedBattle& each : Must(votes.VotesAfter(kPerson, 0)).items)
    voters.push_back(each.vote.voter.name);
  EXPECT_THAT(voters, ElementsAre("app/ann", "bob"));
  EXPECT_EQ(store->voters().Exclude({"bob"}), 1);
  EXPECT_THAT(Tallies(*store), ElementsAre(arena::PairTally{a, b, 1, 0}));
}

TEST_P(VoteContract, AJudgesVotesAreCountedApartFromPeoples) {
  const std::string a = Add();
  const std::string b = Add();
  AddBattle("1", a, b);
  const arena::Voter judge{"app", arena::VoteSource::kJudge};  // With the person's very name.
  Must(store->votes().Deal("1", judge, At(1)));
  Must(store->votes().Cast("1", {judge, arena::Verdict::kB}));
  EXPECT_THAT(Tallies(*store), testing::IsEmpty());
  EXPECT_THAT(Must(store->votes().VotesAfter(kPerson, 0)).items, testing::IsEmpty());

  Must(store->votes().CastOwn("1", "app", arena::Verdict::kA, ""));
  EXPECT_THAT(Tallies(*store), ElementsAre(arena::PairTally{a, b, 1, 0}));
  EXPECT_THAT(Tallies(*store, judge.source), ElementsAre(arena::PairTally{a, b, 0, 1}));
}

TEST_P(VoteContract, KnowsTheBattlesThatAVoterSkipped) {
  const std::string a = Add();
  AddBattle("skipped", a, a, "ann");
  AddBattle("voted", a, a, "ann");
  AddBattle("bob's", a, a, "bob");
  Must(store->votes().CastOwn("voted", "app", arena::Verdict::kTie, ""));
  Must(store->votes().Deal("bob's", {"app/ann"}, At(7)));
  EXPECT_THAT(Must(store->votes().DealtTo({"app/ann"})),
              ElementsAre(DealtBattle{"skipped"}, DealtBattle{"voted", {}, arena::Verdict::kTie},
                          DealtBattle{"bob's", At(7)}));
}

INSTANTIATE_TEST_SUITE_P(Each, VoteContract, testing::ValuesIn(DatabaseKinds()), KindName);

}  // namespace
}  // namespace joust::control
