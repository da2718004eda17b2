// What every Store must do when several servers use it at once.
#include <atomic>
#include <semaphore>
#include <thread>

#include "contract/databases.h"
#include "control/service/leaderboard.h"

namespace joust::control {
namespace {

class SharedStore : public StoreTest {
 protected:
  // Runs `task` on four threads, two for each server.
  void Race(const std::function<void(Store&, int)>& task) const {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i)
      threads.emplace_back(task, std::ref(i % 2 == 0 ? *store : *other), i);
  }

  std::unique_ptr<Store> other = Connect();
};

int64_t VotesIn(const TallyCache& cache) {
  int64_t votes = 0;
  for (const arena::PairTally& tally : cache.ByPair()) votes += tally.total();
  return votes;
}

TEST_P(SharedStore, EachSubmissionGetsItsOwnIdAndOneClaim) {
  std::atomic<int> claims = 0;
  Race([&](Store& server, int) {
    for (int i = 0; i < 5; ++i) EXPECT_TRUE(server.AddSubmission("m", {.settings = {"a/b"}}));
    while (Must(server.jobs().Claim(JobKind::kDeployment, At(0), At(9)))) ++claims;
  });
  EXPECT_EQ(Must(store->ListSubmissions({})).back().id, "m_v20");
  EXPECT_EQ(claims, 20);
}

TEST_P(SharedStore, WhatATransactionHasReadStaysTrue) {
  Race([&](Store& server, int) {
    EXPECT_TRUE(server.Atomically([&] {
      const bool has_room = Must(server.ListSubmissions({})).size() < 2;
      SleepFor(Seconds(0.02));
      if (has_room) Must(server.AddSubmission("m", {.settings = {"a/b"}}));
      return Result<>();
    }));
  });
  EXPECT_EQ(Must(store->ListSubmissions({})).size(), 2);
}

TEST_P(SharedStore, ArtifactsAreHeldByOneAtATimeAndHoldUpNoOtherWriter) {
  std::atomic<int> inside = 0;
  Race([&](Store& server, int) {
    Store& holder = GetParam() == "Sqlite" ? *store : server;  // It has one server.
    EXPECT_TRUE(holder.WithArtifactLock([&] {
      EXPECT_EQ(++inside, 1);
      std::jthread([&] { EXPECT_TRUE(other->AddSubmission("m", {.settings = {"a/b"}})); }).join();
      SleepFor(Seconds(0.02));
      --inside;
      return Result<>();
    }));
  });
}

TEST_P(SharedStore, ACursorDoesNotPassAVoteThatCommitsLate) {
  const std::string a = Add();
  const std::string b = Add();
  AddBattle("early", a, b);
  AddBattle("late", b, a);
  TallyCache cache;
  std::binary_semaphore voted(0);
  std::binary_semaphore read(0);
  {
    const std::jthread slow([&] {
      EXPECT_TRUE(other->Together([&] {
        Must(other->votes().CastOwn("early", "app", arena::Verdict::kA, ""));
        voted.release();
        // A store may make the reader wait for this commit.
        std::ignore = read.try_acquire_for(std::chrono::milliseconds(300));
        return Result<>();
      }));
    });
    voted.acquire();
    Must(store->votes().CastOwn("late", "app", arena::Verdict::kA, ""));
    Must(cache.CatchUp(store->votes()));
    read.release();
  }
  Must(cache.CatchUp(store->votes()));
  EXPECT_EQ(VotesIn(cache), 2);
}

TEST_P(SharedStore, AFollowerEndsWithEveryVoteWhileAVoterIsExcludedAndIncluded) {
  constexpr int kEach = 40;
  const std::vector models{Add(), Add(), Add()};
  AddBattle("first", models[0], models[1], "fan");
  TallyCache cache;
  {
    const std::jthread follower([&](const std::stop_token& stop) {
      while (SleepFor(Seconds(0.002), stop)) {
        EXPECT_TRUE(cache.CatchUp(store->votes()));
        EXPECT_TRUE(store->voters().Exclude({"app/fan"}));
        EXPECT_TRUE(cache.CatchUp(store->votes()));
        EXPECT_TRUE(store->voters().Include("app/fan"));
      }
    });
    Race([&](Store& server, int thread) {
      for (int i = 0; i < kEach; ++i) {
        const std::string id = fmt::format("{} {}", thread, i);
        AddBattle(id, models[i % 3], models[(i + 1) % 3], i % 2 == 0 ? "fan" : "");
        EXPECT_TRUE(server.battles().CountAttempt(models[0], i == 0));
        EXPECT_TRUE(server.votes().CastOwn(id, "app", arena::Verdict::kB, ""));
      }
    });
  }
  Must(cache.CatchUp(store->votes()));
  EXPECT_EQ(VotesIn(cache), 4 * kEach);
  const Reliability counted = Must(other->battles().Reliabilities()).at(models[0]);
  // It was also a side in the first battle, and in 27 of each thread's 40.
  EXPECT_EQ(counted.attempts, 4 * kEach + 1 + 4 * 27);
  EXPECT_EQ(counted.failures, 4);
}

TEST_P(SharedStore, TwoLeaderboardsWriteOneHistory) {
  const std::string a = Add();
  const std::string b = Add();
  const EvaluationOptions evaluation;
  VoteAudit audit(*store, {});
  Leaderboard one(*store, audit, evaluation, {});
  Leaderboard two(*other, audit, evaluation, {});
  for (const char* id : {"1", "2", "3"}) {
    AddBattle(id, a, b);
    Must(store->votes().CastOwn(id, "app", arena::Verdict::kTie, ""));
    Must(one.Refresh());
    EXPECT_EQ(Must(two.Recent())->Between(a, b).ties, std::stoi(id));
  }
  EXPECT_EQ(Must(store->battles().RatingHistory(a)).size(), 3);
  EXPECT_EQ(Must(store->battles().BattlesAtLatestPoint()).at(a), 3);
}

TEST_P(SharedStore, EachOfACrowdOfBallotsGetsItsOwnAnswer) {
  constexpr int kBattles = 30;
  const std::string a = Add();
  const std::string b = Add();
  std::atomic<int> accepted = 0;
  const auto battle_and_votes = [&](int number) {
    Store& server = number % 2 == 0 ? *store : *other;
    const std::string id = std::to_string(number);
    const bool swapped = number % 3 == 0;
    const arena::Battle battle{.id = id,
                               .owner = "app",
                               .user_id = "user " + id,
                               .a = {swapped ? b : a},
                               .b = {swapped ? a : b}};
    ASSERT_TRUE(server.battles().Add(battle));
    const auto vote = [&](const std::string& owner, arena::Verdict verdict,
                          const std::string& user) {
      return server.votes().CastOwn(id, owner, verdict, user);
    };
    const auto compete = [&](arena::Verdict verdict) {
      const Result<Sides> sides = vote("app", verdict, battle.user_id);
      accepted += sides ? 1 : 0;
      EXPECT_TRUE(sides ? sides->a == battle.a.submission_id : bool(Fails(sides, Code::kConflict)));
    };
    const std::jthread tie(compete, arena::Verdict::kTie);
    const std::jthread both_bad(compete, arena::Verdict::kBothBad);
    const std::jthread stranger(
        [&] { EXPECT_TRUE(Fails(vote("stranger", arena::Verdict::kTie, ""), Code::kNotFound)); });
    EXPECT_TRUE(Fails(vote("app", arena::Verdict::kA, "another user"), Code::kNotFound));
    EXPECT_FALSE(server.battles().Add(battle));  // Its id is taken, which must harm nobody else.
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(kBattles);
    for (int i = 0; i < kBattles; ++i) threads.emplace_back(battle_and_votes, i);
  }
  EXPECT_EQ(accepted, kBattles);
  std::map<std::string, int64_t> draws;
  for (const arena::PairTally& tally : Tallies(*store))
    draws[tally.a] += tally.ties + tally.both_bad;
  EXPECT_THAT(draws, testing::ElementsAre(std::pair(a, 20), std::pair(b, 10)));
  EXPECT_EQ(Must(store->battles().Reliabilities()).at(a).attempts, kBattles);
}

TEST_P(SharedStore, TheNextReadSeesAKeyThatAnotherServerHasAddedOrRevoked) {
  EXPECT_FALSE(Must(store->keys().Find("hash")));
  Must(other->keys().Add("hash", {"ann", Role::kApp}));
  EXPECT_EQ(Must(Must(store->keys().Find("hash"))).name, "ann");
  Must(other->keys().Remove("hash"));
  EXPECT_FALSE(Must(store->keys().Find("hash")));
}

TEST_P(SharedStore, TheServingAreReadAgainOnlyOnceTheyHaveChanged) {
  const std::string id = Add();
  EXPECT_THAT(*Must(store->Serving()), testing::IsEmpty());
  Must(other->ChangeStatus(
      {id, Status::kPending, Status::kDeployed, "Up.", std::nullopt, Stage::kSafetyScore}));
  const auto first = Must(store->Serving());
  ASSERT_EQ(first->size(), 1);

  Add();
  auto [submission, lease] = Claim(*other, JobKind::kEvaluation);
  Must(other->jobs().Renew(lease, At(10)));
  EXPECT_EQ(Must(store->Serving()), first);

  submission.findings.safety.samples = 7;
  submission.progress = Progress{"Scoring", 7, 9};
  Must(other->SaveFindings(lease, submission));
  EXPECT_EQ(Must(store->Serving()), first);
  EXPECT_EQ(Must(Must(store->GetSubmission(id)).progress).done, 7);
  Must(other->SaveWork(lease, submission));
  EXPECT_EQ(Must(store->Serving())->at(0).findings.safety.samples, 7);

  const StatusChange retirement{id, Status::kDeployed, Status::kInactive, "Down."};
  EXPECT_FALSE(store->Atomically([&]() -> Result<> {
    Must(store->ChangeStatus(retirement));
    EXPECT_THAT(*Must(store->Serving()), testing::IsEmpty());
    return Fail(Code::kConflict, "On second thoughts, no.");
  }));
  EXPECT_EQ(Must(store->Serving())->size(), 1);
  Must(other->ChangeStatus(retirement));
  EXPECT_THAT(*Must(store->Serving()), testing::IsEmpty());
}

TEST_P(SharedStore, ARequestSeesEveryChangeFromBeforeItArrived) {
  const std::string id = Add();
  EXPECT_THAT(*Must(store->Serving()), testing::IsEmpty());
  Must(other->ChangeStatus({id, Status::kPending, Status::kDeployed, "Up."}));
  const Stopwatch arrived;
  EXPECT_EQ(Must(store->ServingSince(arrived))->size(), 1);

  // A reading within a transaction that then fails is nobody else's.
  EXPECT_FALSE(store->Atomically([&]() -> Result<> {
    Must(store->ChangeStatus({id, Status::kDeployed, Status::kInactive, "Down."}));
    EXPECT_THAT(*Must(store->ServingSince(arrived)), testing::IsEmpty());
    return Fail(Code::kConflict, "On second thoughts, no.");
  }));
  EXPECT_EQ(Must(store->ServingSince(arrived))->size(), 1);
}

INSTANTIATE_TEST_SUITE_P(Each, SharedStore, testing::ValuesIn(DatabaseKinds()), KindName);

}  // namespace
}  // namespace joust::control
