// Backups and copies, from each kind of database to the other.
#include "control/store/backup.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>
#include "base/text.h"
#include "contract/databases.h"
#include "control/store/backup_formats.h"
#include "control/store/postgres_schema.h"
#include "control/store/sqlite_schema.h"
#include "control/store/table_copy.h"

namespace joust::control {
namespace {

// Each table's rows, spelled out.
struct Contents final : sql::TableSink {
  Result<> Begin(const sql::Table& table) override {
    present = &tables[table.name];
    if (table.name == "battles" && before_battles) before_battles();
    return {};
  }

  Result<> Add(sql::Row row) override {
    std::string line;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      line +=
          fmt::format("{} {} {} {:?}|", row.IsNull(i), row.Integer(i), row.Real(i), row.Text(i));
    }
    present->insert(line);
    return {};
  }

  std::map<std::string_view, std::multiset<std::string>> tables;
  std::multiset<std::string>* present = nullptr;
  std::function<void()> before_battles;
};

auto ContentsOf(sql::Database& db, std::function<void()> before_battles = {}) {
  Contents contents;
  contents.before_battles = std::move(before_battles);
  Must(sql::ReadTables(db, contents));
  return std::move(contents.tables);
}

class Backup : public StoreTest {
 protected:
  static constexpr int kBattles = 120;  // Some whole batches, and a rest.

  Backup() {
    const std::string odd("\0\1\xff\"\r\n\\ é", 10);
    Must(store->Atomically([&] {
      Must(store->keys().Add("key", {odd, Role::kApp}));
      Must(store->keys().AddLogin("login", "key", At(1), At(2)));
      Must(store->AppendLog(a, Level::kInfo, odd));
      Must(store->AddFlagged(a, {{}, odd, 0.1 + 0.2, "label"}));
      for (int i = 0; i < kBattles; ++i) {
        AddBattle(std::to_string(i), a, b, i == 1 ? odd : "");
        if (i > 0) Must(store->votes().CastOwn(std::to_string(i), "app", arena::Verdict::kA, ""));
      }
      Must(store->voters().Exclude({"app/" + odd, At(3), "root", ""}));
      Must(store->voters().Approve({"bob", arena::VoterStanding::kTrusted, At(3), "root"}));
      Must(store->champions().Append({1, a, At(3), ChampionCause::kSet, "root", true, odd}));
      Must(store->battles().SavePrior(a, {"trial", 0.5, 0.25, {{"heat", "low"}}}));
      Must(store->battles().CountAttempt(a, true));
      Must(store->battles().AddRatingPoint(a, {At(4), 1, 1000, INFINITY}));
      Must(store->experiments().Add({"tone", {{"old", a}}, Seconds(1e-3 / 3)}));
      Must(store->replies().Add({"reply", At(6), "app", odd, "chat", a}));
      Must(store->replies().AddFeedback("reply", "app", {.thumbs_up = true, .text = ""}));
      Must(store->replies().Add({"in tone", At(6), "app", "eve", "chat", a, "tone"}));
      Must(store->replies().AddMetricEvent({"tone", "app", "eve", "tip", 0.1}));
      Must(store->characters().Put({odd, "A cook."}));
      Must(store->webhooks().Add(
          {"hook", At(6), "http://127.0.0.1", "secret", {WebhookEvent::kTest}}));
      Must(store->webhooks().Announce(WebhookEvent::kTest, "", odd));
      AddTrial("trial", odd);
      Must(store->votes().Cast("battle-trial", {{"bob"}, arena::Verdict::kB, odd}));
      return store->rewards().Add({"z", "ann", At(5), {"a/b", std::string(40, 'c'), {}, 64, {1}}});
    }));
    Must(WriteBackup(*db, file));
  }

  std::string a = Add();
  std::string b = Add();
  std::unique_ptr<sql::Database> db = Database();
  Path file = folder / "backup";
};

TEST_P(Backup, NamesEveryColumnOfTheDatabase) {
  std::set<std::string> listed;
  for (const sql::Table& table : sql::kTables) {
    for (const std::string_view column : Split(table.columns, ',')) {
      if (column != "rowid") listed.insert(fmt::format("{}.{}", table.name, column));
    }
  }
  const std::string_view select =
      db->dialect() == sql::Dialect::kSqlite
          ? "SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND t.name NOT IN ('revisions', 'unindexed') "
            "AND t.name NOT LIKE 'battle_terms%' AND c.name NOT IN ('cast_order', 'may_expire')"
          : "SELECT table_name || '.' || column_name FROM information_schema.columns "
            "WHERE table_schema = current_schema "
            "AND table_name NOT IN ('joust_schema', 'revisions', 'unindexed', 'battle_terms') "
            "AND column_name NOT IN ('rowid', 'stripe', 'cast_order', 'may_expire')";
  std::set<std::string> found;
  for (const sql::Row& row : Must(db->Query(select))) found.insert(row.Text(0));
  found.erase("deliveries.developer");  // It only orders a full backlog.
  EXPECT_EQ(listed, found);
}

TEST_P(Backup, TheNewestFormatIsThatOfTheNewestSchema) {
  EXPECT_EQ(sql::kBackupFormats.back().sqlite_version, sqlite::kMigrations.size());
  EXPECT_EQ(sql::kBackupFormats.back().postgres_version, postgres::kMigrations.size());
}

TEST_P(Backup, RestoresAndCopiesEveryCellToEitherKind) {
  const auto original = ContentsOf(*db);
  for (const auto& [name, rows] : original) ASSERT_FALSE(rows.empty()) << name;
  for (const std::string& kind : DatabaseKinds()) {
    const auto restored = OpenTestDatabase(kind, folder / "restored");
    Must(RestoreBackup(file, *restored));
    EXPECT_EQ(ContentsOf(*restored), original) << kind;
    const auto copied = OpenTestDatabase(kind, folder / "copied");
    Must(CopyDatabase(*db, *copied));
    EXPECT_EQ(ContentsOf(*copied), original) << kind;
  }
}

TEST_P(Backup, ARestoredStoreGoesOnCounting) {
  const std::string salt = Must(store->Salt());
  auto restored = OpenTestDatabase(GetParam(), folder / "restored");
  Must(RestoreBackup(file, *restored));
  store = MakeSqlStore(std::move(restored));

  EXPECT_EQ(store->Salt(), salt);
  EXPECT_EQ(Must(store->GetSubmission(a)).hub_token, "hf_secret");
  EXPECT_EQ(Add(), "m_v3");
  const int64_t cursor = Must(store->votes().TalliesAfter(kPerson, 0)).cursor;
  AddBattle("new", a, b);
  Must(store->votes().CastOwn("new", "app", arena::Verdict::kB, ""));
  EXPECT_EQ(Must(store->votes().TalliesAfter(kPerson, cursor)).items.at(0).votes,
            (arena::PairTally{a, b, kBattles - 2, 1}));
  EXPECT_EQ(Must(store->votes().VotesAfter(kPerson, 0)).items.back().battle.id, "new");
  while (Must(store->battle_search().IndexSome())) continue;
  EXPECT_EQ(
      Must(store->battle_search().Find({.model = a, .words = "two"}, {.limit = 500})).items.size(),
      kBattles + 1);
  EXPECT_TRUE(store->AddFlagged(a, {}));
  EXPECT_TRUE(store->battles().AddRatingPoint(a, {}));
  EXPECT_TRUE(store->experiments().Add({"next"}));
  EXPECT_TRUE(store->rewards().Add({"next"}));
  EXPECT_NO_THROW(AddTrial("next"));
}

TEST_P(Backup, SeesOneMomentAndHoldsUpNoWriter) {
  const auto before = ContentsOf(*db);
  EXPECT_EQ(ContentsOf(*db,
                       [&] {
                         AddBattle("new", a, Add());
                         Must(store->votes().CastOwn("new", "app", arena::Verdict::kA, ""));
                       }),
            before);
  EXPECT_NE(ContentsOf(*db), before);
}

TEST_P(Backup, RefusesADatabaseThatHasData) {
  const auto used = OpenTestDatabase(GetParam(), folder / "used");
  Must(used->Execute("INSERT INTO keys VALUES ('hash', 'bob', 'admin', 0)"));
  const auto before = ContentsOf(*used);
  EXPECT_TRUE(Fails(RestoreBackup(file, *used), Code::kConflict, "has data"));
  EXPECT_TRUE(Fails(CopyDatabase(*db, *used), Code::kConflict, "has data"));
  EXPECT_EQ(ContentsOf(*used), before);
}

TEST_P(Backup, RefusesACutOrDamagedFileAndKeepsNothingOfIt) {
  const auto target = OpenTestDatabase(GetParam(), folder / "target");
  const auto empty = ContentsOf(*target);
  const std::string whole = Must(ReadFile(file));
  const auto restore = [&](const std::string& bytes) {
    Must(WriteFile(file, bytes));
    return RestoreBackup(file, *target);
  };
  for (size_t at = 0; at < whole.size() - 1; at += whole.size() / 23) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ 1);
    EXPECT_TRUE(Fails(restore(flipped), Code::kCorrupt)) << at;
    EXPECT_TRUE(Fails(restore(whole.substr(0, at)), Code::kCorrupt)) << at;
  }
  EXPECT_TRUE(Fails(restore(whole.substr(0, whole.rfind('{'))), Code::kCorrupt, "cut short"));
  EXPECT_TRUE(Fails(restore(whole + whole), Code::kCorrupt, "damaged"));
  // The database refuses this, as two battles have one id.
  EXPECT_TRUE(Fails(restore(ReplaceAll(whole, ",\"7\",", ",\"8\",")), Code::kCorrupt, "damaged"));
  EXPECT_TRUE(Fails(restore("{\"joust_backup\":99}\n"), Code::kUnsupported, "newer Joust"));
  EXPECT_EQ(ContentsOf(*target), empty);

  Must(restore("\xEF\xBB\xBF" + ReplaceAll(whole, "\n", "\r\n") + "\r\n"));
  EXPECT_EQ(ContentsOf(*target), ContentsOf(*db));
}

TEST_P(Backup, ReplacesOnlyAnotherBackup) {
  EXPECT_TRUE(WriteBackup(*db, file));
  Must(WriteFile(folder / "notes", "Mine."));
  EXPECT_TRUE(Fails(WriteBackup(*db, folder / "notes"), Code::kConflict, "not a backup"));
  EXPECT_EQ(ReadFile(folder / "notes"), "Mine.");
}

INSTANTIATE_TEST_SUITE_P(Each, Backup, testing::ValuesIn(DatabaseKinds()), KindName);

}  // namespace
}  // namespace joust::control
