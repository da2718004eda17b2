// What the store needs of a SQL database. sqlite.h and postgres.h are the two drivers.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.h"

namespace joust::control::sql {

// Text is any bytes, and comes back as it was given.
using Parameter = std::variant<int64_t, std::string_view, double, std::nullptr_t>;
using Cell = std::variant<std::nullptr_t, int64_t, double, std::string>;

struct Row {
  std::vector<Cell> cells;

  bool IsNull(size_t column) const { return std::holds_alternative<std::nullptr_t>(cells[column]); }
  // Empty or zero for NULL.
  const std::string& Text(size_t column) const;
  int64_t Integer(size_t column) const;
  double Real(size_t column) const;
};

using Work = std::function<Result<>()>;
using RowSink = std::function<Result<>(Row)>;

// What may run beside a transaction. SQLite has one writer at a time, whichever is asked for.
enum class Access : uint8_t {
  kOpen,       // Anything.
  kExclusive,  // No other of this kind.
  kArtifacts,  // Likewise.
  kVote,       // Anything but a recount.
  kRecount,    // No vote, and no other recount.
  kIndex,      // No other of this kind. It changes the index of battles.
  kSnapshot,   // Anything. It only reads, and sees the moment of its first statement throughout.
};

enum class Dialect : uint8_t { kSqlite, kPostgres };

// Thread-safe. A statement belongs to its thread's transaction, or else is one by itself.
class Database {
 public:
  virtual ~Database() = default;

  virtual Dialect dialect() const = 0;

  // Runs one statement, in which `?` or `?2` stands for a parameter. Its text is kept prepared, so
  // values must travel only as parameters.
  virtual Result<std::vector<Row>> Run(std::string_view sql,
                                       std::span<const Parameter> parameters) = 0;
  virtual Result<> RunScript(const std::string& sql) = 0;
  // For a result too large for memory. Call it within a transaction.
  virtual Result<> Stream(const std::string& select, const RowSink& sink) = 0;

  // Commits if `work` succeeds, and rolls back if it fails or throws. `work` runs at most once.
  // Transactions may nest, and an inner one's access then lasts until the outer one ends.
  virtual Result<> Transact(Access access, const Work& work) = 0;
  virtual bool InTransaction() = 0;  // This thread. It never waits for another's.

  // A secret in the form to store, from which Trim() gives it back.
  virtual std::string Erasable(std::string_view secret) const = 0;
  // Has the present transaction, once committed, leave no copy of what it erased, as far as the
  // database allows.
  virtual void ScrubOnCommit() = 0;
  virtual bool IsScrubDue() = 0;  // Another process is in the way, and a later commit will scrub.

  // How many migrations it has had.
  virtual Result<size_t> Version() = 0;
  virtual Result<> SetVersion(size_t version) = 0;

  Result<std::vector<Row>> Query(std::string_view sql,
                                 std::initializer_list<Parameter> parameters = {}) {
    return Run(sql, parameters);
  }
  Result<> Execute(std::string_view sql, std::initializer_list<Parameter> parameters = {});
  // One statement as a transaction of the kind kExclusive.
  Result<std::vector<Row>> QueryAlone(std::string_view sql,
                                      std::initializer_list<Parameter> parameters);
  Result<> ExecuteAlone(std::string_view sql, std::initializer_list<Parameter> parameters);
};

// Migration i takes a database from version i to i + 1.
using Migrations = std::span<const char* const>;

// Its version, or kUnsupported if it is from a newer Joust. It only reads. `name` is for the error.
Result<size_t> KnownVersion(Database& db, Migrations migrations, std::string_view name);
// Applies all that it lacks, or none. Several processes may try at once.
Result<> Migrate(Database& db, Migrations migrations, std::string_view name);

}  // namespace joust::control::sql
