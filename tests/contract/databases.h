// The databases that the suites run on. PostgreSQL is among them while JOUST_TEST_DATABASE_URL
// names one, as it does under ./run test cluster.
#pragma once

#include "base/hash.h"
#include "control/store/postgres.h"
#include "control/store/postgres_connection.h"
#include "control/store/sql_store.h"
#include "control/store/sqlite.h"
#include "support/testing.h"

namespace joust::control {

inline std::vector<std::string> PostgresKinds() {
  return GetEnv("JOUST_TEST_DATABASE_URL") ? std::vector<std::string>{"Postgres"}
                                           : std::vector<std::string>{};
}

inline std::vector<std::string> DatabaseKinds() {
  std::vector<std::string> kinds = PostgresKinds();
  kinds.emplace_back("Sqlite");
  return kinds;
}

inline std::string KindName(const testing::TestParamInfo<std::string>& info) { return info.param; }

// The URL of a schema that belongs to `path` alone.
inline std::string PostgresUrlFor(const Path& path) {
  const std::string url = Must(GetEnv("JOUST_TEST_DATABASE_URL"));
  const std::string schema = "test_" + Sha256(path.native()).substr(0, 16);
  Must(Must(postgres::Connection::Open(url))->RunScript("CREATE SCHEMA IF NOT EXISTS " + schema));
  return fmt::format("{0}{1}application_name={2}&options=-csearch_path%3D{2}", url,
                     url.contains('?') ? '&' : '?', schema);
}

// A second call with the same path gives a second connection, as another server would have.
inline std::unique_ptr<sql::Database> OpenTestDatabase(const std::string& kind, const Path& path) {
  return Must(kind == "Sqlite" ? sqlite::Open(path) : postgres::Open({PostgresUrlFor(path)}));
}

inline Time At(int seconds) { return Time(std::chrono::seconds(seconds)); }

inline constexpr arena::VoteSource kPerson = arena::VoteSource::kPerson;

struct Claimed {
  Submission submission;
  Lease lease;
};

// The submission whose job is next.
inline Claimed Claim(Store& store, JobKind kind = JobKind::kDeployment) {
  const Job job = Must(Must(store.jobs().Claim(kind, At(0), At(10))));
  return {Must(store.GetSubmission(job.subject)), job.lease};
}

inline std::vector<arena::PairTally> Tallies(Store& store, arena::VoteSource source = kPerson) {
  std::vector<arena::PairTally> tallies;
  for (const arena::LengthTally& tally : Must(store.votes().TalliesAfter(source, 0)).items) {
    tallies.push_back(tally.votes);
  }
  return tallies;
}

// The parameter is a kind of database.
class StoreTest : public testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<sql::Database> Database() const {
    return OpenTestDatabase(GetParam(), folder / "db");
  }
  std::unique_ptr<Store> Connect() const { return MakeSqlStore(Database()); }

  std::string Add(const std::string& stem = "m") const {
    return Must(store->AddSubmission(
        stem,
        {.developer = "ann", .created = At(5), .settings = {"a/b"}, .hub_token = "hf_secret"}));
  }

  void AddBattle(const std::string& id, const std::string& a, const std::string& b,
                 const std::string& user = "") const {
    Must(store->battles().Add(
        {.id = id, .owner = "app", .user_id = user, .a = {a, "one"}, .b = {b, "two"}}));
  }

  // One contender's part, and a conversation with a reply, a verdict and a battle that is dealt.
  void AddTrial(const std::string& id, const std::string& text = "Hello") const {
    const TrialPart part{.trial_id = id, .model = {.settings = {"a/b"}, .hub_token = "hf_trial"}};
    Must(store->trials().Add(
        {id, "ann", At(7), "digest", "invite-" + id, {.contenders = {{"one"}}}}, {&part, 1}));
    Must(store->trials().AppendLog(id, Level::kWarning, text));
    TrialTextStore& texts = store->trial_texts();
    Must(texts.AddConversation(id, 0, {{.history = {{"user", "Hi"}}}, {"tag"}, "log:1", 5}));
    Must(texts.AddMessage(id, {.key = "key-" + id, .text = text}));
    Must(texts.AddVerdict(id, {.b = 1, .key = "case", .comparison = {0.5, -0.25}}));
    Must(texts.Deal(id, {"battle-" + id, 0, 1, 0, "bob"}, At(8)));
  }

  TempFolder folder;
  std::unique_ptr<Store> store = Connect();
};

}  // namespace joust::control
