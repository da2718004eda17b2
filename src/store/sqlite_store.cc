#include "store/sqlite_store.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "protocol/chat.h"
#include "protocol/findings.h"
#include "protocol/settings.h"
#include "store/sqlite.h"
#include "store/sqlite_schema.h"

namespace joust {
namespace {

using sqlite::Database;
using sqlite::Row;

constexpr std::string_view kSubmissionColumns =
    "id, developer, created, settings, hub_token, status, stage, progress, findings, lease";

int64_t Stored(Time time) { return time.time_since_epoch().count(); }
Time TimeAt(const Row& row, size_t column) { return Time(Time::duration(row.Integer(column))); }

Result<Json> JsonAt(const Row& row, size_t column) {
  return ParseJson(row.Text(column), "A stored value");
}

template <typename Enum, size_t kCount>
Result<Enum> EnumAt(const Row& row, size_t column, const Names<Enum, kCount>& names) {
  if (const auto value = names.Find(row.Text(column))) return *value;
  return Fail(Code::kCorrupt,
              "The database holds the unknown value '{}'. Restore it from a backup.",
              Excerpt(row.Text(column)));
}

Result<Submission> SubmissionFrom(const Row& row) {
  Submission submission{.id = row.Text(0), .developer = row.Text(1), .created = TimeAt(row, 2)};
  submission.settings = JOUST_TRY(JsonAt(row, 3).and_then(ParseSubmitRequest)).settings;
  submission.hub_token = row.Text(4);
  submission.status = JOUST_TRY(EnumAt(row, 5, kStatusNames));
  submission.stage = JOUST_TRY(EnumAt(row, 6, kStageNames));
  const Json progress = JOUST_TRY(JsonAt(row, 7));
  if (!progress.is_null()) submission.progress = ProgressFrom(progress);
  submission.findings = FindingsFrom(JOUST_TRY(JsonAt(row, 8)));
  return submission;
}

Result<> RequireHeld(const std::vector<Row>& updated, const Lease& lease) {
  if (!updated.empty()) return {};
  return Fail(Code::kConflict, "The work on {} was cancelled or taken over.", lease.submission_id);
}

class SqliteStore final : public Store {
 public:
  explicit SqliteStore(std::unique_ptr<Database> database) : db_(std::move(database)) {}

  Result<> AddKey(const std::string& hash, const Principal& principal) override {
    return db_->Execute("INSERT INTO keys VALUES (?, ?, ?, ?)",
                        {hash, principal.name, kRoleNames[principal.role], Stored(Now())});
  }

  Result<std::optional<Principal>> FindKey(const std::string& hash) override {
    const auto rows = JOUST_TRY(db_->Query("SELECT name, role FROM keys WHERE hash = ?", {hash}));
    if (rows.empty()) return std::nullopt;
    const Role role = JOUST_TRY(EnumAt(rows[0], 1, kRoleNames));
    return Principal{rows[0].Text(0), role};
  }

  Result<std::string> AddSubmission(const std::string& stem, const Submission& draft) override {
    std::string id;
    JOUST_TRY(db_->Transact([&]() -> Result<> {
      const auto rows = JOUST_TRY(
          db_->Query("INSERT INTO submissions (id, stem, developer, created, settings, hub_token) "
                     "SELECT ?1 || '_v' || (count(*) + 1), ?1, ?2, ?3, ?4, ?5 FROM submissions "
                     "WHERE stem = ?1 "
                     "RETURNING id",
                     {stem, draft.developer, Stored(draft.created),
                      DumpJson(ToJson(draft.settings)), draft.hub_token}));
      id = rows[0].Text(0);
      return AppendLog(id, Level::kInfo,
                       fmt::format("{} submitted {}.", draft.developer, draft.settings.model_repo));
    }));
    return id;
  }

  Result<Submission> GetSubmission(const std::string& id) override {
    const auto rows = JOUST_TRY(db_->Query(
        fmt::format("SELECT {} FROM submissions WHERE id = ?", kSubmissionColumns), {id}));
    if (rows.empty()) {
      return Fail(Code::kNotFound, "There is no submission '{}'. `joust status` lists yours.",
                  Excerpt(id));
    }
    return SubmissionFrom(rows[0]);
  }

  Result<std::vector<Submission>> ListSubmissions(std::initializer_list<Status> statuses) override {
    Json names = Json::array();
    for (const Status status : statuses) names.push_back(kStatusNames[status]);
    if (names.empty()) names = kStatusNames.names;
    const auto rows = JOUST_TRY(db_->Query(
        fmt::format("SELECT {} FROM submissions WHERE status IN (SELECT value FROM json_each(?)) "
                    "ORDER BY number",
                    kSubmissionColumns),
        {DumpJson(names)}));
    std::vector<Submission> submissions;
    submissions.reserve(rows.size());
    for (const Row& row : rows) submissions.push_back(JOUST_TRY(SubmissionFrom(row)));
    return submissions;
  }

  Result<> ChangeStatus(const StatusChange& change) override {
    const auto& [id, from, to, cause, lease] = change;
    JOUST_TRY(CheckTransition(id, from, to));
    bool had_token = false;
    JOUST_TRY(db_->Transact([&]() -> Result<> {
      had_token = !JOUST_TRY(GetSubmission(id)).hub_token.empty();
      const auto updated = JOUST_TRY(
          db_->Query("UPDATE submissions SET status = ?3, stage = 'convert', progress = 'null', "
                     "hub_token = iif(?3 IN ('pending', 'inactive'), hub_token, ''), "
                     "lease = lease + 1, lease_until = 0 "
                     "WHERE id = ?1 AND status = ?2 AND ?4 IN (-1, lease) RETURNING id",
                     {id, kStatusNames[from], kStatusNames[to], lease.value_or(-1)}));
      if (updated.empty()) {
        return Fail(Code::kConflict, "{} changed meanwhile. Look at its status and try again.", id);
      }
      return AppendLog(id, to == Status::kFailed ? Level::kError : Level::kInfo,
                       fmt::format("{} The status is now {}.", cause, kStatusNames[to]));
    }));
    // The write-ahead log still holds the token.
    if (had_token) LogIfFailed(db_->Execute("PRAGMA wal_checkpoint(TRUNCATE)"));
    return {};
  }

  Result<> AppendLog(const std::string& id, Level level, const std::string& text) override {
    return db_->Execute("INSERT INTO log (submission, time, level, text) VALUES (?, ?, ?, ?)",
                        {id, Stored(Now()), kLevelNames[level], text});
  }

  Result<std::vector<LogEntry>> ReadLog(const std::string& id) override {
    const auto rows = JOUST_TRY(
        db_->Query("SELECT time, level, text FROM log WHERE submission = ? ORDER BY number", {id}));
    std::vector<LogEntry> entries;
    for (const Row& row : rows) {
      const Level level = JOUST_TRY(EnumAt(row, 1, kLevelNames));
      entries.push_back({TimeAt(row, 0), level, row.Text(2)});
    }
    return entries;
  }

  Result<std::optional<Claim>> ClaimPending(Time now, Time until) override {
    const auto rows = JOUST_TRY(db_->Query(
        fmt::format("UPDATE submissions SET lease = lease + 1, lease_until = ?2 WHERE number = "
                    "(SELECT min(number) FROM submissions WHERE status = 'pending' AND "
                    "lease_until <= ?1) RETURNING {}",
                    kSubmissionColumns),
        {Stored(now), Stored(until)}));
    if (rows.empty()) return std::nullopt;
    Submission submission = JOUST_TRY(SubmissionFrom(rows[0]));
    return Claim{std::move(submission), {rows[0].Text(0), rows[0].Integer(9)}};
  }

  Result<> Renew(const Lease& lease, Time until) override {
    return RequireHeld(
        JOUST_TRY(db_->Query(
            "UPDATE submissions SET lease_until = ? WHERE id = ? AND lease = ? RETURNING id",
            {Stored(until), lease.submission_id, lease.number})),
        lease);
  }

  Result<> SaveWork(const Lease& lease, const Submission& submission) override {
    const Json progress = submission.progress ? ToJson(*submission.progress) : Json();
    return RequireHeld(
        JOUST_TRY(
            db_->Query("UPDATE submissions SET stage = ?, progress = ?, findings = ? "
                       "WHERE id = ? AND lease = ? RETURNING id",
                       {kStageNames[submission.stage], DumpJson(progress),
                        DumpJson(ToJson(submission.findings)), lease.submission_id, lease.number})),
        lease);
  }

  Result<> ExpireLeases() override {
    return db_->Execute("UPDATE submissions SET lease_until = 0 WHERE status = 'pending'");
  }

  Result<> AddBattle(const Battle& battle) override {
    return db_->Execute("INSERT INTO battles VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
                        {battle.id, Stored(battle.created), battle.owner, battle.user_id,
                         DumpJson(ToJson(battle.conversation)), battle.a.submission_id,
                         battle.a.reply, battle.b.submission_id, battle.b.reply});
  }

  Result<Battle> Vote(const std::string& battle_id, const std::string& owner,
                      Verdict verdict) override {
    Battle battle;
    JOUST_TRY(db_->Transact([&]() -> Result<> {
      battle = JOUST_TRY(GetBattle(battle_id, owner));
      if (battle.verdict == verdict) return {};
      if (battle.verdict) {
        return Fail(Code::kConflict,
                    "This battle already has the vote '{}', which is final. Start another battle.",
                    kVerdictNames[*battle.verdict]);
      }
      battle.verdict = verdict;
      JOUST_TRY(db_->Execute("UPDATE battles SET verdict = ?, voted = ? WHERE id = ?",
                             {kVerdictNames[verdict], Stored(Now()), battle_id}));
      return db_->Execute(
          "INSERT INTO tallies VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET votes = votes + 1",
          {battle.a.submission_id, battle.b.submission_id, kVerdictNames[verdict]});
    }));
    return battle;
  }

  Result<std::vector<PairTally>> Tallies() override {
    const auto rows =
        JOUST_TRY(db_->Query("SELECT a, b, verdict, votes FROM tallies ORDER BY a, b"));
    std::vector<PairTally> tallies;
    for (const Row& row : rows) {
      if (tallies.empty() || tallies.back().a != row.Text(0) || tallies.back().b != row.Text(1)) {
        tallies.push_back({row.Text(0), row.Text(1)});
      }
      tallies.back().Add(JOUST_TRY(EnumAt(row, 2, kVerdictNames)), row.Integer(3));
    }
    return tallies;
  }

 private:
  Result<Battle> GetBattle(const std::string& id, const std::string& owner) {
    const auto rows = JOUST_TRY(
        db_->Query("SELECT created, user_id, conversation, a, a_reply, b, b_reply, verdict "
                   "FROM battles WHERE id = ? AND owner = ?",
                   {id, owner}));
    if (rows.empty()) {
      return Fail(
          Code::kNotFound,
          "You have no battle '{}'. Vote with the id and the key of the call that began it.",
          Excerpt(id));
    }
    const Row& row = rows[0];
    const Json chat = JOUST_TRY(JsonAt(row, 2));
    Fields fields(chat);
    return Battle{.id = id,
                  .created = TimeAt(row, 0),
                  .owner = owner,
                  .user_id = row.Text(1),
                  .conversation = ReadConversation(fields),
                  .a = {row.Text(3), row.Text(4)},
                  .b = {row.Text(5), row.Text(6)},
                  .verdict = kVerdictNames.Find(row.Text(7))};
  }

  std::unique_ptr<Database> db_;
};

Result<size_t> VersionOf(Database& db, const Path& path) {
  const auto version =
      static_cast<size_t>(JOUST_TRY(db.Query("PRAGMA user_version"))[0].Integer(0));
  if (version > sqlite::kMigrations.size()) {
    return Fail(Code::kUnsupported, "{} was written by a newer Joust. Upgrade this one.",
                path.string());
  }
  return version;
}

}  // namespace

Result<std::unique_ptr<Store>> OpenSqliteStore(const Path& path) {
  const bool is_new = !Exists(path);
  std::unique_ptr<Database> db = JOUST_TRY(Database::Open(path));
  // It will hold conversations and tokens. SQLite gives its other files the same mode.
  std::error_code unsupported;
  using std::filesystem::perms;
  if (is_new) permissions(path, perms::owner_read | perms::owner_write, unsupported);
  const size_t found = JOUST_TRY(VersionOf(*db, path));
  // In WAL mode, only FULL syncs each commit.
  JOUST_TRY(db->ExecuteScript(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; "
      "PRAGMA secure_delete = ON;"));
  const auto migrate = [&]() -> Result<> {
    // Another process may have got here first.
    for (size_t i = JOUST_TRY(VersionOf(*db, path)); i < sqlite::kMigrations.size(); ++i) {
      JOUST_TRY(db->ExecuteScript(sqlite::kMigrations[i]));
    }
    return db->Execute(fmt::format("PRAGMA user_version = {}", sqlite::kMigrations.size()));
  };
  if (found < sqlite::kMigrations.size()) JOUST_TRY(db->Transact(migrate));
  return std::make_unique<SqliteStore>(std::move(db));
}

}  // namespace joust
