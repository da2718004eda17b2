#include "control/store/revisions.h"

namespace joust::control::sql {

constexpr Seconds kReadPace{0.002};

Revisions::Revisions(Database& db)
    : db_(db), batcher_(db, kReadPace, std::bind_front(&Revisions::ReadFor, this)) {}

Result<int64_t> Revisions::Of(std::string_view subject, const Stopwatch& since) {
  const SharedReading reading = JOUST_TRY(ReadingAfter(since));
  for (const Row& row : reading->rows) {
    if (row.Text(0) == subject) return row.Integer(1);
  }
  return Fail(Code::kCorrupt, "The database has no revision of '{}'. Restore it from a backup.",
              subject);
}

// A transaction may see what others do not, so it shares no reading with them.
Result<Revisions::SharedReading> Revisions::ReadingAfter(const Stopwatch& since) {
  if (!db_.InTransaction()) {
    const std::scoped_lock lock(mutex_);
    if (latest_ && latest_->age.StartedAfter(since)) return latest_;
  }
  SharedReading reading;
  JOUST_TRY(batcher_.Submit(reading));
  return reading;
}

Result<> Revisions::ReadFor(std::span<SharedReading* const> callers) {
  const Stopwatch age;
  std::vector<Row> rows = JOUST_TRY(db_.Query("SELECT subject, revision FROM revisions"));
  const auto reading = std::make_shared<const Reading>(age, std::move(rows));
  for (SharedReading* caller : callers) *caller = reading;
  if (db_.InTransaction()) return {};
  const std::scoped_lock lock(mutex_);
  latest_ = reading;
  return {};
}

}  // namespace joust::control::sql
