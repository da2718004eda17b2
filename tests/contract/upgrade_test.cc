// Databases in the schemas that had no tables of jobs and votes: SQLite's 6 and PostgreSQL's 2.

#include "contract/databases.h"
#include "control/store/postgres_schema.h"
#include "control/store/sqlite_schema.h"

namespace joust::control {
namespace {

constexpr const char* kWorkAndVotes = R"sql(
  INSERT INTO submissions (id, stem, developer, created, status_changed, settings, hub_token, status,
                           stage, progress, lease, lease_until)
  VALUES ('late', 'm', 'ann', 1, 9, '{"model_repo": "a/b"}', 'hf_mine', 'pending', 'convert', 'null', 0, 0),
         ('cut', 'm', 'bob', 2, 2, '{"model_repo": "a/b"}', '', 'pending', 'deploy',
          '{"activity": "Loading"}', 3, 99999999),
         ('scoring', 'm', 'ann', 3, 3, '{"model_repo": "a/b"}', '', 'protected', 'safety_score', 'null', 1, 0),
         ('idle', 'm', 'ann', 4, 4, '{"model_repo": "a/b"}', '', 'deployed', 'done', 'null', 1, 0),
         ('lost', 'm', 'ann', 5, 50, '{"model_repo": "a/b"}', '', 'inactive', 'done', 'null', 1, 0),
         ('off', 'm', 'ann', 6, 60, '{"model_repo": "a/b"}', '', 'inactive', 'done', 'null', 1, 0);
  INSERT INTO log (submission, time, level, text)
  VALUES ('lost', 50, 'INFO', 'x. It has lost, as it is below the cut beyond doubt. The status is now inactive.'),
         ('off', 40, 'INFO', 'x. It has lost, as it is below the cut beyond doubt. The status is now inactive.'),
         ('off', 60, 'INFO', 'ann deactivated it. The status is now inactive.');
  INSERT INTO battles (id, created, owner, user_id, voter, conversation, a, a_reply, b, b_reply, verdict, voted)
  VALUES ('voted', 1000, 'app', 'u', 'app/u', '{}', 'idle', '', 'scoring', '', 'b', 1500),
         ('open', 2000, 'app', 'u', 'app/u', '{}', 'idle', '', 'scoring', '', NULL, NULL);
  INSERT INTO tallies (a, b, length, a_wins, b_wins, ties, both_bad, version)
  VALUES ('idle', 'scoring', 0, 0, 1, 0, 0, 1);)sql";

class Upgrade : public testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<Store> OpenUpgraded() const {
    const bool is_sqlite = GetParam() == "Sqlite";
    const Path path = folder / "db";
    const auto old =
        Must(is_sqlite ? sqlite::Connect(path) : postgres::Connect({PostgresUrlFor(path)}));
    Must(sql::Migrate(*old,
                      is_sqlite ? sql::Migrations(sqlite::kMigrations).first(6)
                                : sql::Migrations(postgres::kMigrations).first(2),
                      "It"));
    Must(old->RunScript(kWorkAndVotes));
    return MakeSqlStore(OpenTestDatabase(GetParam(), path));
  }

  TempFolder folder;
  std::unique_ptr<Store> store = OpenUpgraded();
};

TEST_P(Upgrade, UnfinishedWorkBecomesJobs) {
  const Submission first = Claim(*store).submission;
  EXPECT_EQ(first.id, "cut");
  EXPECT_EQ(first.stage, Stage::kDeploy);
  EXPECT_EQ(Must(first.progress).activity, "Loading");
  EXPECT_EQ(Claim(*store).submission.hub_token, "hf_mine");
  EXPECT_EQ(Claim(*store, JobKind::kEvaluation).submission.id, "scoring");
  for (const JobKind kind : {JobKind::kDeployment, JobKind::kEvaluation}) {
    EXPECT_FALSE(Must(store->jobs().Claim(kind, At(0), At(9))));
  }
}

TEST_P(Upgrade, AVoteStaysFinalAndAnOpenBattleStillTakesOne) {
  using enum arena::Verdict;
  EXPECT_THAT(Must(store->votes().DealtTo({"app/u"})),
              testing::ElementsAre(DealtBattle{"voted", At(1), kB}, DealtBattle{"open", At(2)}));
  EXPECT_TRUE(Fails(store->votes().CastOwn("voted", "app", kA, "u"), Code::kConflict));
  Must(store->votes().CastOwn("open", "app", kA, "u"));
  EXPECT_THAT(Tallies(*store), testing::ElementsAre(arena::PairTally{"idle", "scoring", 1, 1}));
  EXPECT_EQ(store->voters().Exclude({"app/u"}), 2);
}

TEST_P(Upgrade, RetirementsAreToldFromDeactivationsAndTheChampionIsAskedFor) {
  EXPECT_THAT(Must(store->RetiredSince(At(0))), testing::ElementsAre("lost"));
  EXPECT_EQ(Must(store->champions().Latest()).cause, ChampionCause::kUpgrade);
  EXPECT_EQ(Must(store->votes().DealtAfter(0)).items.at(0).verdict, arena::Verdict::kB);
}

TEST_P(Upgrade, OnlyNewBattlesExpireAndOnlyWithoutAVote) {
  const Time now = Now();
  for (int minutes = 1; const char* id : {"skipped", "answered", "recent", "newest"}) {
    Must(store->battles().Add({.id = id,
                               .created = now + std::chrono::minutes(minutes++),
                               .owner = "app",
                               .user_id = "u",
                               .a = {"idle"},
                               .b = {"scoring"}}));
  }
  Must(store->votes().CastOwn("answered", "app", arena::Verdict::kA, "u"));
  const auto left_after = [&](int minutes) {
    while (Must(store->privacy().RemoveUnvotedBefore(now + std::chrono::minutes(minutes)))) {
    }
    return Must(store->privacy().RowsOf({"app", "u"})).battles;
  };
  EXPECT_THAT(left_after(3), testing::ElementsAre("voted", "open", "answered", "recent", "newest"));
  EXPECT_THAT(left_after(60), testing::ElementsAre("voted", "open", "answered", "newest"));
  EXPECT_TRUE(Fails(store->battle_search().Get("skipped"), Code::kNotFound));
  EXPECT_EQ(Must(store->votes().DealtTo({"app/u"})).size(), 4);
}

INSTANTIATE_TEST_SUITE_P(Each, Upgrade, testing::ValuesIn(DatabaseKinds()), KindName);

}  // namespace
}  // namespace joust::control
