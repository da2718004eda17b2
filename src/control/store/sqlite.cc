#include "control/store/sqlite.h"

#include <sqlite3.h>

#include <atomic>
#include <experimental/scope>
#include <map>
#include <mutex>
#include <thread>

#include "control/store/outage.h"
#include "control/store/sqlite_schema.h"
#include "net/address.h"

namespace joust::control::sqlite {
namespace {

constexpr int kBusyMilliseconds = 10'000;
constexpr std::string_view kTemporary = "the temporary database in TMPDIR";

using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

void Bind(sqlite3_stmt* statement, int index, const sql::Parameter& parameter) {
  if (const auto* text = std::get_if<std::string_view>(&parameter)) {
    // A null pointer would be bound as NULL.
    sqlite3_bind_text64(statement, index, text->empty() ? "" : text->data(), text->size(), nullptr,
                        SQLITE_UTF8);
  } else if (const auto* integer = std::get_if<int64_t>(&parameter)) {
    sqlite3_bind_int64(statement, index, *integer);
  } else if (const auto* real = std::get_if<double>(&parameter)) {
    sqlite3_bind_double(statement, index, *real);
  } else {
    sqlite3_bind_null(statement, index);
  }
}

sql::Row ReadRow(sqlite3_stmt* statement) {
  std::vector<sql::Cell> cells(sqlite3_column_count(statement));
  for (int i = 0; i < std::ssize(cells); ++i) {
    const int type = sqlite3_column_type(statement, i);
    if (type == SQLITE_INTEGER) {
      cells[i].emplace<int64_t>(sqlite3_column_int64(statement, i));
    } else if (type == SQLITE_FLOAT) {
      cells[i].emplace<double>(sqlite3_column_double(statement, i));
    } else if (const unsigned char* text = sqlite3_column_text(statement, i)) {
      cells[i].emplace<std::string>(text, text + sqlite3_column_bytes(statement, i));
    }
  }
  return {std::move(cells)};
}

class SqliteDatabase final : public sql::Database {
 public:
  SqliteDatabase(sqlite3* handle, Path path)
      : handle_(handle, sqlite3_close_v2), path_(std::move(path)) {}

  sql::Dialect dialect() const override { return sql::Dialect::kSqlite; }

  Result<std::vector<sql::Row>> Run(std::string_view sql,
                                    std::span<const sql::Parameter> parameters) override {
    std::vector<sql::Row> rows;
    JOUST_TRY(Step(sql, parameters, [&](sql::Row row) {
      rows.push_back(std::move(row));
      return Result<>();
    }));
    return rows;
  }

  Result<> RunScript(const std::string& sql) override {
    const std::scoped_lock lock(mutex_);
    if (sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK) return {};
    return LastError();
  }

  Result<> Stream(const std::string& select, const sql::RowSink& sink) override {
    return Step(select, {}, sink);
  }

  Result<> Transact(sql::Access access, const sql::Work& work) override {
    const std::scoped_lock lock(mutex_);
    const bool nested = sqlite3_get_autocommit(handle_.get()) == 0;
    const char* begin = access == sql::Access::kSnapshot ? "BEGIN" : "BEGIN IMMEDIATE";
    JOUST_TRY(Execute(nested ? "SAVEPOINT inner" : begin));
    const std::thread::id outer = transactor_.exchange(std::this_thread::get_id());
    bool committed = false;
    // This runs even if `work` throws.
    const std::experimental::scope_exit end([&] {
      transactor_ = outer;
      // After some errors SQLite has rolled back already, and this fails harmlessly.
      if (!committed)
        std::ignore = RunScript(nested ? "ROLLBACK TO inner; RELEASE inner" : "ROLLBACK");
      // If another connection is in the way, each later transaction tries again.
      if (!nested && scrub_) scrub_ = !EmptyLog();
    });
    JOUST_TRY(work());
    JOUST_TRY(Execute(nested ? "RELEASE inner" : "COMMIT"));
    committed = true;
    return {};
  }

  bool InTransaction() override { return transactor_ == std::this_thread::get_id(); }

  // When SQLite moves a row between pages it can leave a copy behind, whatever secure_delete says.
  // A page of spaces pushes the secret out to an overflow page, which never moves, and is zeroed
  // when it is freed.
  std::string Erasable(std::string_view secret) const override {
    constexpr size_t kPageBytes = 4096;
    return std::string(secret.empty() ? 0 : kPageBytes, ' ').append(secret);
  }

  void ScrubOnCommit() override {
    const std::scoped_lock lock(mutex_);
    scrub_ = true;
  }

  bool IsScrubDue() override {
    const std::scoped_lock lock(mutex_);
    return scrub_;
  }

  Result<size_t> Version() override {
    return JOUST_TRY(Query("PRAGMA user_version"))[0].Integer(0);
  }

  Result<> SetVersion(size_t version) override {
    return RunScript(fmt::format("PRAGMA user_version = {}", version));
  }

  std::unexpected<Error> LastError() const {
    const std::string_view reason = sqlite3_errmsg(handle_.get());
    switch (sqlite3_errcode(handle_.get())) {
      case SQLITE_FULL:
      case SQLITE_IOERR:
        return OutageOfDisk(reason);
      case SQLITE_BUSY:
        return Outage("as another process holds it. Try again.");
      case SQLITE_NOTADB:
      case SQLITE_CORRUPT:
        return Fail(Code::kCorrupt, "{} is damaged ({}). Restore it from a backup.", path_.string(),
                    reason);
      case SQLITE_CANTOPEN:
      case SQLITE_READONLY:
        return Fail(Code::kForbidden, "Cannot use {} ({}). Check its permissions.", path_.string(),
                    reason);
      default:
        return Fail(Code::kInternal, "The database failed: {}.", reason);
    }
  }

 private:
  Result<sqlite3_stmt*> Prepared(std::string_view sql) {
    if (const auto known = statements_.find(sql); known != statements_.end()) {
      return known->second.get();
    }
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &statement,
                           nullptr) != SQLITE_OK) {
      return LastError();
    }
    statements_.try_emplace(std::string(sql), statement, sqlite3_finalize);
    return statement;
  }

  Result<> Step(std::string_view sql, std::span<const sql::Parameter> parameters,
                const sql::RowSink& sink) {
    const std::scoped_lock lock(mutex_);
    const Statement statement(JOUST_TRY(Prepared(sql)), sqlite3_reset);
    int index = 0;
    for (const sql::Parameter& parameter : parameters) Bind(statement.get(), ++index, parameter);
    int outcome = sqlite3_step(statement.get());
    for (; outcome == SQLITE_ROW; outcome = sqlite3_step(statement.get())) {
      JOUST_TRY(sink(ReadRow(statement.get())));
    }
    if (outcome != SQLITE_DONE) return LastError();
    return {};
  }

  // It leaves no old page in the write-ahead log.
  bool EmptyLog() {
    // To wait for a reader, such as a backup, would hold up every other thread.
    sqlite3_busy_timeout(handle_.get(), 0);
    const int outcome = sqlite3_wal_checkpoint_v2(handle_.get(), nullptr,
                                                  SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
    sqlite3_busy_timeout(handle_.get(), kBusyMilliseconds);
    return outcome == SQLITE_OK;
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  Path path_;
  std::recursive_mutex mutex_;  // A transaction keeps the turn.
  std::atomic<std::thread::id> transactor_;
  std::map<std::string, Statement, std::less<>> statements_;
  bool scrub_ = false;
};

void ConfigureLibrary() {
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);  // Counting takes a lock for every allocation.
  // The undo log of a statement that writes a whole batch then stays in memory.
  constexpr int kSpillBytes = 4 << 20;
  sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, kSpillBytes);
}

Result<std::unique_ptr<sql::Database>> ConnectAs(const Path& path, const std::string& name,
                                                 int flags) {
  static std::once_flag configured;
  std::call_once(configured, ConfigureLibrary);
  sqlite3* handle = nullptr;
  // SqliteDatabase has a mutex of its own.
  const int outcome = sqlite3_open_v2(name.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  auto db = std::make_unique<SqliteDatabase>(handle, path);
  if (outcome != SQLITE_OK) return db->LastError();
  sqlite3_busy_timeout(handle, kBusyMilliseconds);
  return db;
}

}  // namespace

Result<std::unique_ptr<sql::Database>> Connect(const Path& path) {
  return ConnectAs(path, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
}

Result<std::unique_ptr<sql::Database>> ConnectToRead(const Path& path) {
  // Even a reader would create the log and its index, unless it takes the file for immutable.
  const bool has_log = Exists(path.native() + "-wal");
  const std::string uri =
      fmt::format("file:{}{}", net::EscapeUrl(path.native()), has_log ? "" : "?immutable=1");
  return ConnectAs(path, uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
}

Result<std::unique_ptr<sql::Database>> Open(const Path& path) {
  const bool is_new = !Exists(path);
  std::unique_ptr<sql::Database> db = JOUST_TRY(Connect(path));
  // It will hold conversations and tokens. SQLite gives its other files the same mode.
  std::error_code unsupported;
  using std::filesystem::perms;
  if (is_new) permissions(path, perms::owner_read | perms::owner_write, unsupported);
  JOUST_TRY(sql::KnownVersion(*db, kMigrations, path.native()));  // The next line writes.
  // In WAL mode, only FULL syncs each commit.
  JOUST_TRY(db->RunScript(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
      "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -16000;"));
  JOUST_TRY(sql::Migrate(*db, kMigrations, path.native()));
  db->ScrubOnCommit();  // A crash may have come between an erasure and its scrub.
  return db;
}

Result<std::unique_ptr<sql::Database>> OpenTemporary(size_t version) {
  std::unique_ptr<sql::Database> db =
      JOUST_TRY(ConnectAs(kTemporary, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE));
  JOUST_TRY(sql::Migrate(*db, std::span(kMigrations).first(version), kTemporary));
  return db;
}

Result<> MigrateTemporary(sql::Database& db) { return sql::Migrate(db, kMigrations, kTemporary); }

}  // namespace joust::control::sqlite
