#include "control/store/postgres.h"

#include <libpq-fe.h>

#include <algorithm>
#include <experimental/scope>
#include <map>
#include <thread>

#include "base/text.h"
#include "control/store/outage.h"
#include "control/store/postgres_pool.h"
#include "control/store/postgres_schema.h"

namespace joust::control::postgres {
namespace {

// What gives a transaction its access. The first number of each advisory lock is "Jous" in ASCII.
std::string StatementFor(sql::Access access) {
  switch (access) {
    case sql::Access::kOpen:
      return "";
    case sql::Access::kExclusive:
      return "SELECT pg_advisory_xact_lock(1248818547, 1)";
    case sql::Access::kArtifacts:
      return "SELECT pg_advisory_xact_lock(1248818547, 3)";
    case sql::Access::kIndex:
      return "SELECT pg_advisory_xact_lock(1248818547, 4)";
    case sql::Access::kVote:
      return "SELECT pg_advisory_xact_lock_shared(1248818547, 2)";
    case sql::Access::kRecount:
      return "SELECT pg_advisory_xact_lock(1248818547, 2)";
    case sql::Access::kSnapshot:
      return "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; "
             "SET LOCAL idle_in_transaction_session_timeout = 0";
  }
  std::unreachable();
}

class PostgresDatabase final : public sql::Database {
 public:
  PostgresDatabase(const Options& options, std::unique_ptr<Connection> first)
      : pool_(options, std::move(first)) {}

  sql::Dialect dialect() const override { return sql::Dialect::kPostgres; }

  Result<std::vector<sql::Row>> Run(std::string_view sql,
                                    std::span<const sql::Parameter> parameters) override {
    return Send(Trim(sql).starts_with("SELECT"),
                [&](Connection& connection) { return connection.Run(sql, parameters); });
  }

  Result<> RunScript(const std::string& sql) override {
    JOUST_TRY(Script(sql));
    return {};
  }

  Result<> Stream(const std::string& select, const sql::RowSink& sink) override {
    JOUST_TRY(Script("DECLARE stream NO SCROLL CURSOR FOR " + select));
    while (true) {
      std::vector<sql::Row> rows = JOUST_TRY(Script("FETCH 500 FROM stream"));
      if (rows.empty()) return RunScript("CLOSE stream");
      for (sql::Row& row : rows) JOUST_TRY(sink(std::move(row)));
    }
  }

  Result<> Transact(sql::Access access, const sql::Work& work) override {
    if (InTransaction()) return Nest(access, work);
    const Pool::Loan connection = JOUST_TRY(Begin(access));
    Result<> outcome = Within(*connection, work);
    // The work may have ignored an error, after which COMMIT would roll back and call it a success.
    if (outcome && !connection->CanCommit()) outcome = Outage();
    if (!outcome) {
      std::ignore = connection->RunScript("ROLLBACK");
      return outcome;
    }
    const auto committed = connection->RunScript("COMMIT");
    if (committed) return {};
    return connection->lost() ? OutageInCommit() : std::unexpected(committed.error());
  }

  bool InTransaction() override { return OwnConnection() != nullptr; }

  // An old version of a row stays until PostgreSQL vacuums it and reuses its log.
  std::string Erasable(std::string_view secret) const override { return std::string(secret); }
  void ScrubOnCommit() override {}
  bool IsScrubDue() override { return false; }

  Result<size_t> Version() override {
    const auto tables =
        JOUST_TRY(Query("SELECT 1 FROM pg_tables WHERE schemaname = current_schema AND tablename = "
                        "'joust_schema'"));
    if (tables.empty()) return 0;
    return JOUST_TRY(Query("SELECT max(version) FROM joust_schema"))[0].Integer(0);
  }

  Result<> SetVersion(size_t version) override {
    return Execute("UPDATE joust_schema SET version = ?", {static_cast<int64_t>(version)});
  }

 private:
  using Call = std::function<Result<std::vector<sql::Row>>(Connection&)>;

  Result<std::vector<sql::Row>> Script(const std::string& sql) {
    return Send(false, [&](Connection& connection) { return connection.RunScript(sql); });
  }

  Result<std::vector<sql::Row>> Send(bool only_reads, const Call& call) {
    if (Connection* connection = OwnConnection()) return call(*connection);
    for (int attempt = 1;; ++attempt) {
      const Pool::Loan connection = JOUST_TRY(pool_.Borrow());
      Result<std::vector<sql::Row>> rows = call(*connection);
      if (rows || !connection->lost()) return rows;
      if (!only_reads) return OutageInCommit();
      if (attempt == 2) return rows;
    }
  }

  Result<Pool::Loan> Begin(sql::Access access) {
    for (int attempt = 1;; ++attempt) {
      Pool::Loan connection = JOUST_TRY(pool_.Borrow());
      const auto begun = connection->RunScript("BEGIN; " + StatementFor(access));
      if (begun) return connection;
      if (!connection->lost() || attempt == 2) return std::unexpected(begun.error());
    }
  }

  Result<> Nest(sql::Access access, const sql::Work& work) {
    JOUST_TRY(RunScript("SAVEPOINT nested; " + StatementFor(access)));
    std::experimental::scope_exit undo(
        [&] { std::ignore = RunScript("ROLLBACK TO nested; RELEASE nested"); });
    JOUST_TRY(work());
    JOUST_TRY(RunScript("RELEASE nested"));
    undo.release();
    return {};
  }

  // Sends this thread's statements to `connection` while `work` runs.
  Result<> Within(Connection& connection, const sql::Work& work) {
    const std::experimental::scope_exit leave([this] {
      const std::scoped_lock lock(mutex_);
      transactions_.erase(std::this_thread::get_id());
    });
    {
      const std::scoped_lock lock(mutex_);
      transactions_[std::this_thread::get_id()] = &connection;
    }
    return work();
  }

  Connection* OwnConnection() {
    const std::scoped_lock lock(mutex_);
    const auto found = transactions_.find(std::this_thread::get_id());
    return found == transactions_.end() ? nullptr : found->second;
  }

  Pool pool_;
  std::mutex mutex_;
  std::map<std::thread::id, Connection*> transactions_;
};

}  // namespace

Result<> CheckUrl(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  const bool has_scheme = url.starts_with("postgresql://") || url.starts_with("postgres://");
  // With a bare @ or / in a password, libpq takes a part of it for the host, and would print that.
  const size_t end_of_user = url.find_first_of("@/", url.find("//") + 2);
  const bool ambiguous =
      end_of_user != std::string::npos && url.contains('@') && url.rfind('@') != end_of_user;
  if (parsed && has_scheme && !ambiguous) return {};
  return Fail(Code::kInvalid,
              "That is not a PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
              "with %40 for @, %2F for / and %25 for % in the password, or leave it unset for "
              "SQLite.");
}

Result<std::unique_ptr<sql::Database>> Connect(const Options& options) {
  JOUST_TRY(CheckUrl(options.url));
  std::unique_ptr<Connection> first = JOUST_TRY(Connection::Open(options.url));
  return std::make_unique<PostgresDatabase>(options, std::move(first));
}

Result<std::unique_ptr<sql::Database>> Open(const Options& options) {
  std::unique_ptr<sql::Database> db = JOUST_TRY(Connect(options));
  JOUST_TRY(sql::Migrate(*db, kMigrations, "The PostgreSQL database"));
  return db;
}

}  // namespace joust::control::postgres
