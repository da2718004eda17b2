#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "control/store/sql_parts.h"
#include "control/store/sql_values.h"
#include "wire/field_json.h"

namespace joust::control::sql {
namespace {

constexpr std::string_view kClaimNext = R"sql(
  UPDATE jobs SET lease = ?3, available = ?4 WHERE number = (
    SELECT number FROM jobs LEFT JOIN (
      SELECT owner, count(*) AS running FROM jobs
      WHERE kind = ?1 AND lease IS NOT NULL AND available > ?2 GROUP BY owner
    ) AS busy USING (owner)
    WHERE kind = ?1 AND available <= ?2 AND subject LIKE ?5 AND coalesce(running, 0) <= ?6
    ORDER BY coalesce(running, 0), queued, requested, number LIMIT 1)
  RETURNING subject, owner, requested, progress)sql";

Result<> RequireHeld(const Result<std::vector<Row>>& rows) {
  if (!rows) return std::unexpected(rows.error());
  if (!rows->empty()) return {};
  return Fail(Code::kConflict, "The job was cancelled, or another server has taken it over.");
}

// What takes a lease from its holder is a transaction of the kind kExclusive. So a lease that is
// found held within Store::Atomically() stays held until that ends.
class SqlJobStore final : public JobStore {
 public:
  explicit SqlJobStore(Database& db) : db_(db) {}

  Result<> Enqueue(JobKind kind, const std::string& subject, const std::string& owner,
                   Time now) override {
    return db_.ExecuteAlone(
        "INSERT INTO jobs (kind, subject, owner, requested, queued) VALUES (?1, ?2, ?3, ?4, ?4) "
        "ON CONFLICT DO NOTHING",
        {kJobKindNames[kind], subject, owner, Stored(now)});
  }

  Result<> Cancel(JobKind kind, const std::string& subject, Time now) override {
    JOUST_TRY(Remove("kind = ? AND subject = ?", {kJobKindNames[kind], subject}, now));
    return {};
  }

  Result<std::optional<Job>> Claim(JobKind kind, Time now, Time until, std::string_view prefix,
                                   int64_t most_running) override {
    const Lease lease{RandomHex(16)};
    const std::vector<Row> rows = JOUST_TRY(
        db_.QueryAlone(kClaimNext, {kJobKindNames[kind], Stored(now), lease.token, Stored(until),
                                    fmt::format("{}%", prefix), most_running}));
    if (rows.empty()) return std::nullopt;
    const Row& row = rows.front();
    const std::optional<Progress> progress = JOUST_TRY(ProgressAt(row, 3));
    return Job{kind, row.Text(0), row.Text(1), TimeAt(row, 2), progress, lease};
  }

  Result<> CheckHeld(const Lease& lease) override {
    return RequireHeld(db_.Query("SELECT 1 FROM jobs WHERE lease = ?", {lease.token}));
  }

  Result<> Renew(const Lease& lease, Time until) override {
    return RequireHeld(db_.Query("UPDATE jobs SET available = ? WHERE lease = ? RETURNING number",
                                 {Stored(until), lease.token}));
  }

  Result<> SaveProgress(const Lease& lease, const std::optional<Progress>& progress) override {
    return RequireHeld(
        db_.Query("UPDATE jobs SET progress = ? WHERE lease = ? RETURNING number",
                  {DumpJson(progress ? wire::ToJson(*progress) : Json()), lease.token}));
  }

  Result<> Release(const Lease& lease, Time available) override {
    return RequireHeld(
        db_.Query("UPDATE jobs SET lease = NULL, available = ? WHERE lease = ? RETURNING number",
                  {Stored(available), lease.token}));
  }

  Result<> Finish(const Lease& lease, Time now) override {
    return RequireHeld(Remove("lease = ?", {lease.token}, now));
  }

  Result<> ExpireLeases() override {
    return db_.ExecuteAlone("UPDATE jobs SET available = 0 WHERE available != 0", {});
  }

 private:
  // A job that was running has used its owner's turn, so their others go to the back of the queue.
  Result<std::vector<Row>> Remove(std::string_view where,
                                  std::initializer_list<Parameter> parameters, Time now) {
    std::vector<Row> removed;
    JOUST_TRY(db_.Transact(Access::kExclusive, [&]() -> Result<> {
      removed = JOUST_TRY(
          db_.Query(fmt::format("DELETE FROM jobs WHERE {} RETURNING kind, owner, lease", where),
                    parameters));
      if (removed.empty() || removed[0].IsNull(2)) return {};
      return db_.Execute(
          "UPDATE jobs SET queued = ?3 WHERE kind = ?1 AND owner = ?2 AND queued < ?3",
          {removed[0].Text(0), removed[0].Text(1), Stored(now)});
    }));
    return removed;
  }

  Database& db_;
};

}  // namespace

std::unique_ptr<JobStore> MakeJobStore(Database& db) { return std::make_unique<SqlJobStore>(db); }

}  // namespace joust::control::sql
