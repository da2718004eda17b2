// What every Store must do.
#include <atomic>
#include <thread>

#include "store/sqlite.h"
#include "store/sqlite_store.h"
#include "support/testing.h"

namespace joust {
namespace {

using enum Status;
using testing::ElementsAre;

// Opens the store that lives in a folder; a second call gives a second connection to it.
using Opener = std::unique_ptr<Store> (*)(const Path&);

Time At(int seconds) { return Time(std::chrono::seconds(seconds)); }

class StoreContract : public testing::TestWithParam<Opener> {
 protected:
  std::unique_ptr<Store> Connect() const { return GetParam()(folder.path()); }

  std::string Add(const std::string& stem = "m") const {
    return Must(store->AddSubmission(
        stem,
        {.developer = "ann", .created = At(5), .settings = {"a/b"}, .hub_token = "hf_secret"}));
  }

  void AddBattle(const std::string& id, const std::string& a, const std::string& b) const {
    Must(store->AddBattle({.id = id, .owner = "app", .a = {a, "one"}, .b = {b, "two"}}));
  }

  TempFolder folder;
  std::unique_ptr<Store> store = Connect();
};

TEST_P(StoreContract, CountsVersionsPerStem) {
  EXPECT_EQ(Add("x"), "x_v1");
  EXPECT_EQ(Add("y"), "y_v1");
  EXPECT_EQ(Add("x"), "x_v2");
  EXPECT_TRUE(Fails(store->GetSubmission("x_v3"), Code::kNotFound, "x_v3"));
}

TEST_P(StoreContract, KeepsASubmissionAndItsWorkAsGiven) {
  const std::string text("'); DROP TABLE log; --\0é", 25);
  Submission given{.developer = text,
                   .created = At(5),
                   .settings = {.model_repo = "a/b", .model_name = text},
                   .stage = Stage::kDeploy,
                   .progress = Progress{"Loading", 1, 2},
                   .findings = {{"a/b", "c", "Arch", 1, 2, 0},
                                {"d/e", "f", "Bert", 3, 4, 1},
                                {"m", "r"},
                                Seconds(1.5),
                                {{Stage::kConvert, Seconds(2)}},
                                true}};
  given.id = Must(store->AddSubmission("m", given));
  Must(store->SaveWork(Must(Must(store->ClaimPending(At(0), At(9)))).lease, given));
  Must(store->AppendLog(given.id, Level::kWarning, text));

  const Submission read = Must(Connect()->GetSubmission(given.id));
  EXPECT_EQ(read.developer, text);
  EXPECT_EQ(read.created, given.created);
  EXPECT_EQ(read.settings, given.settings);
  EXPECT_EQ(read.stage, given.stage);
  EXPECT_EQ(Must(read.progress).activity, "Loading");
  EXPECT_EQ(read.findings, given.findings);
  EXPECT_EQ(Must(store->ReadLog(given.id)).back().text, text);
}

TEST_P(StoreContract, AStatusChangesOnceAndIsLoggedWithItsCause) {
  const std::string id = Add();
  Add();
  EXPECT_TRUE(Fails(store->ChangeStatus({id, kPending, kTorndown, "No."}), Code::kConflict));
  Must(store->ChangeStatus({id, kPending, kFailed, "It broke."}));
  EXPECT_TRUE(Fails(store->ChangeStatus({id, kPending, kDeployed, "Late."}), Code::kConflict));
  const std::vector<LogEntry> log = Must(store->ReadLog(id));
  ASSERT_EQ(log.size(), 2);
  EXPECT_EQ(log[1].text, "It broke. The status is now failed.");
  EXPECT_EQ(log[1].level, Level::kError);
  EXPECT_EQ(Must(store->GetSubmission(id)).hub_token, "");
  EXPECT_EQ(Must(store->ListSubmissions({kFailed, kInactive})).size(), 1);
  EXPECT_EQ(Must(store->ListSubmissions({})).size(), 2);
}

TEST_P(StoreContract, ALeaseKeepsOthersOutUntilItRunsOutAndIsThenVoid) {
  const std::string id = Add();
  const Claim first = Must(Must(store->ClaimPending(At(0), At(10))));
  Must(store->Renew(first.lease, At(20)));
  EXPECT_FALSE(Must(store->ClaimPending(At(19), At(30))));
  const Claim second = Must(Must(store->ClaimPending(At(20), At(30))));
  EXPECT_TRUE(Fails(store->Renew(first.lease, At(40)), Code::kConflict));
  EXPECT_TRUE(Fails(store->SaveWork(first.lease, first.submission), Code::kConflict));
  EXPECT_TRUE(Fails(store->ChangeStatus({id, kPending, kDeployed, "", first.lease.number}),
                    Code::kConflict));

  Must(store->ChangeStatus({id, kPending, kInactive, "Cancelled."}));
  EXPECT_TRUE(Fails(store->Renew(second.lease, At(40)), Code::kConflict));
  EXPECT_FALSE(Must(store->ClaimPending(At(99), At(100))));
}

TEST_P(StoreContract, AVoteCountsOnce) {
  const std::string a = Add();
  const std::string b = Add();
  for (const char* id : {"1", "2", "3"}) AddBattle(id, a, b);
  EXPECT_TRUE(Fails(store->Vote("1", "stranger", Verdict::kA), Code::kNotFound));
  EXPECT_EQ(Must(store->Vote("1", "app", Verdict::kA)).b.submission_id, b);
  Must(store->Vote("1", "app", Verdict::kA));
  EXPECT_TRUE(
      Fails(store->Vote("1", "app", Verdict::kB), Code::kConflict, "already has the vote 'a'"));
  Must(store->Vote("2", "app", Verdict::kBothBad));
  EXPECT_THAT(Must(Connect()->Tallies()), ElementsAre(PairTally{a, b, 1, 0, 0, 1}));
}

TEST_P(StoreContract, OfRacingVotesExactlyOneWins) {
  constexpr int kBattles = 20;
  const std::string a = Add();
  const std::string b = Add();
  for (int i = 0; i < kBattles; ++i) AddBattle(std::to_string(i), a, b);
  std::atomic<int> accepted = 0;
  const auto vote_on_all = [&](Store* connection, Verdict verdict) {
    for (int i = 0; i < kBattles; ++i)
      accepted += connection->Vote(std::to_string(i), "app", verdict) ? 1 : 0;
  };
  {
    const std::unique_ptr<Store> other = Connect();
    const std::jthread one(vote_on_all, store.get(), Verdict::kA);
    const std::jthread two(vote_on_all, store.get(), Verdict::kB);
    const std::jthread three(vote_on_all, other.get(), Verdict::kTie);
  }
  EXPECT_EQ(accepted, kBattles);
  EXPECT_EQ(Must(store->Tallies()).at(0).total(), kBattles);
}

INSTANTIATE_TEST_SUITE_P(Sqlite, StoreContract, testing::Values([](const Path& folder) {
                           return Must(OpenSqliteStore(folder / "db"));
                         }));

TEST(SqliteStore, LeavesANewerOrForeignFileUntouched) {
  const TempFolder folder;
  Must(Must(sqlite::Database::Open(folder / "newer"))->Execute("PRAGMA user_version = 99"));
  const std::string before = Must(ReadFile(folder / "newer"));
  EXPECT_TRUE(Fails(OpenSqliteStore(folder / "newer"), Code::kUnsupported, "newer Joust"));
  EXPECT_EQ(ReadFile(folder / "newer"), before);
  Must(WriteFile(folder / "text", std::string(5000, 'x')));
  EXPECT_TRUE(Fails(OpenSqliteStore(folder / "text"), Code::kCorrupt, "backup"));
}

}  // namespace
}  // namespace joust
