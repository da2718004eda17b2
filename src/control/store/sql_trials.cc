#include "control/store/sql_parts.h"
#include "control/store/sql_values.h"
#include "wire/settings.h"

namespace joust::control::sql {
namespace {

constexpr std::string_view kSelectTrials =
    "SELECT id, owner, created, digest, invite, state, ended, plan FROM trials";
constexpr std::string_view kSelectParts =
    "SELECT trial, trial_parts.number, done, content, secret, owner "
    "FROM trial_parts JOIN trials ON id = trial";

// All but its plan.
Result<Trial> TrialHeadFrom(const Row& row) {
  Trial trial{row.Text(0), row.Text(1), TimeAt(row, 2), row.Text(3), row.Text(4)};
  trial.plan.name = StringOr(JOUST_TRY(JsonAt(row, 7)), "name");
  trial.state = JOUST_TRY(EnumAt(row, 5, kTrialStateNames));
  if (!row.IsNull(6)) trial.ended = TimeAt(row, 6);
  return trial;
}

Result<Trial> TrialFrom(const Row& row) {
  Trial trial = JOUST_TRY(TrialHeadFrom(row));
  trial.plan = PlanFrom(JOUST_TRY(JsonAt(row, 7)));
  return trial;
}

Result<TrialPart> PartFrom(const Row& row) {
  const Json content = JOUST_TRY(JsonAt(row, 3));
  auto part = wire::FromJson<TrialPart>(content);
  part.trial_id = row.Text(0);
  part.number = row.Integer(1);
  part.done = row.Integer(2) != 0;
  Submission& model = part.model;
  model.id = fmt::format("{}/{}", part.trial_id, part.number);
  model.developer = row.Text(5);
  model.settings = JOUST_TRY(wire::SettingsFrom(Member(content, "settings")));
  (model.settings.is_hosted() ? model.upstream_key : model.hub_token) = Trim(row.Text(4));
  return part;
}

std::string ContentOf(const TrialPart& part) {
  Json content = wire::ToJson(part);
  content["settings"] = wire::ToJson(part.model.settings);
  return DumpJson(content);
}

class SqlTrialStore final : public TrialStore {
 public:
  explicit SqlTrialStore(Database& db) : db_(db) {}

  Result<> Add(const Trial& trial, std::span<const TrialPart> parts) override {
    return db_.Transact(Access::kExclusive, [&]() -> Result<> {
      JOUST_TRY(
          db_.Execute("INSERT INTO trials (id, owner, created, digest, invite, state, plan) "
                      "VALUES (?, ?, ?, ?, ?, ?, ?)",
                      {trial.id, trial.owner, Stored(trial.created), trial.digest, trial.invite,
                       kTrialStateNames[trial.state], DumpJson(StoredForm(trial.plan))}));
      for (const TrialPart& part : parts) {
        JOUST_TRY(db_.Execute(
            "INSERT INTO trial_parts (trial, number, done, content, secret) VALUES (?, ?, 0, ?, ?)",
            {trial.id, Stored(part.number), ContentOf(part),
             db_.Erasable(part.model.upstream_key + part.model.hub_token)}));
      }
      return {};
    });
  }

  Result<Trial> Get(const std::string& id) override {
    const auto rows = JOUST_TRY(db_.Query(fmt::format("{} WHERE id = ?", kSelectTrials), {id}));
    if (!rows.empty()) return TrialFrom(rows[0]);
    return Fail(Code::kNotFound, "There is no trial '{}'. `joust trial list` has yours.",
                Excerpt(id));
  }

  Result<Trial> GetByInvite(const std::string& invite) override {
    const auto rows =
        JOUST_TRY(db_.Query(fmt::format("{} WHERE invite = ?", kSelectTrials), {invite}));
    if (!rows.empty()) return TrialFrom(rows[0]);
    return Fail(Code::kNotFound, "No trial has this voting link. Ask its owner for the link.");
  }

  Result<std::vector<Trial>> List(const std::optional<std::string>& owner) override {
    const std::string select =
        fmt::format("{} {} ORDER BY number DESC", kSelectTrials, owner ? "WHERE owner = ?" : "");
    return ReadAll(owner ? db_.Query(select, {*owner}) : db_.Query(select), TrialHeadFrom);
  }

  Result<> End(const std::string& id, TrialState state, Time now) override {
    return db_.Transact(Access::kExclusive, [&]() -> Result<> {
      JOUST_TRY(db_.Execute("UPDATE trials SET state = ?, ended = ? WHERE id = ?",
                            {kTrialStateNames[state], Stored(now), id}));
      JOUST_TRY(db_.Execute("UPDATE trial_parts SET done = 1 WHERE trial = ?", {id}));
      return EraseSecrets(id);
    });
  }

  Result<> Remove(const std::string& id) override {
    return db_.Transact(Access::kExclusive, [&]() -> Result<> {
      // A job that has yet to notice must add no row behind these.
      JOUST_TRY(db_.Query(
          fmt::format("SELECT 1 FROM trials WHERE id = ? {}", ByDialect(db_, "", "FOR UPDATE")),
          {id}));
      JOUST_TRY(db_.Execute(
          "DELETE FROM votes WHERE battle IN (SELECT id FROM trial_battles WHERE trial = ?)",
          {id}));
      for (const char* table :
           {"battles", "verdicts", "messages", "conversations", "log", "parts"}) {
        JOUST_TRY(db_.Execute(fmt::format("DELETE FROM trial_{} WHERE trial = ?", table), {id}));
      }
      db_.ScrubOnCommit();
      return db_.Execute("DELETE FROM trials WHERE id = ?", {id});
    });
  }

  Result<std::vector<TrialPart>> Parts(const std::string& id) override {
    return ReadAll(db_.Query(fmt::format("{} WHERE trial = ? ORDER BY 2", kSelectParts), {id}),
                   PartFrom);
  }

  Result<std::vector<TrialPart>> UnfinishedParts() override {
    return ReadAll(db_.Query(fmt::format("{} WHERE state = 'running' AND done = 0", kSelectParts)),
                   PartFrom);
  }

  Result<> SavePart(const TrialPart& part) override {
    return db_.Transact(Access::kExclusive, [&]() -> Result<> {
      JOUST_TRY(
          db_.Execute("UPDATE trial_parts SET done = ?, content = ? WHERE trial = ? AND number = ?",
                      {Stored(part.done), ContentOf(part), part.trial_id, Stored(part.number)}));
      return part.done ? EraseSecrets(part.trial_id) : Result<>();
    });
  }

  Result<std::set<std::string>> ArtifactsInUse(Time since) override {
    std::set<std::string> names;
    for (const Row& row : JOUST_TRY(db_.Query("SELECT content FROM trial_parts JOIN trials "
                                              "ON id = trial WHERE ended IS NULL OR ended >= ?",
                                              {Stored(since)}))) {
      const Weights weights =
          wire::FromJson<TrialPart>(JOUST_TRY(JsonAt(row, 0))).model.findings.weights;
      names.insert({weights.model, weights.adapter, weights.reward});
    }
    return names;
  }

  Result<> AppendLog(const std::string& id, Level level, const std::string& text) override {
    return db_.ExecuteAlone("INSERT INTO trial_log (trial, time, level, text) VALUES (?, ?, ?, ?)",
                            {id, Stored(Now()), kLevelNames[level], text});
  }

  Result<std::vector<LogEntry>> ReadLog(const std::string& id) override {
    return ReadAll(
        db_.Query("SELECT time, level, text FROM trial_log WHERE trial = ? ORDER BY number", {id}),
        LogEntryFrom);
  }

 private:
  // Of the parts that are done.
  Result<> EraseSecrets(const std::string& id) {
    const auto erased =
        JOUST_TRY(db_.Query("UPDATE trial_parts SET secret = '' WHERE trial = ? "
                            "AND done = 1 AND secret != '' RETURNING number",
                            {id}));
    if (!erased.empty()) db_.ScrubOnCommit();
    return {};
  }

  Database& db_;
};

}  // namespace

std::unique_ptr<TrialStore> MakeTrialStore(Database& db) {
  return std::make_unique<SqlTrialStore>(db);
}

}  // namespace joust::control::sql
