#include "control/store/table_copy.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace joust::control::sql {
namespace {

// A secret is copied bare, as each database has its own way to keep it erasable.
std::optional<size_t> SecretColumn(const Table& table) {
  const std::vector<std::string_view> columns = Split(table.columns, ',');
  const auto found = std::ranges::find(columns, "hub_token");
  return found == columns.end() ? std::nullopt : std::optional<size_t>(found - columns.begin());
}

// Inserts many rows with each statement, which spares PostgreSQL most round trips.
class Loader final : public TableSink {
 public:
  explicit Loader(Database& db) : db_(db) {}

  Result<> Begin(const Table& table) override {
    JOUST_TRY(EndTable());
    table_ = table;
    secret_ = SecretColumn(table);
    return {};
  }

  Result<> Add(Row row) override {
    if (secret_) row.cells[*secret_] = db_.Erasable(row.Text(*secret_));
    waiting_.push_back(std::move(row));
    ++rows_;
    return waiting_.size() < kBatchRows ? Result<>() : Insert(std::exchange(waiting_, {}));
  }

  Result<> EndTable() {
    // One by one, so that a table has only two statements to prepare.
    for (const Row& row : std::exchange(waiting_, {})) JOUST_TRY(Insert({&row, 1}));
    if (table_.counter.empty() || db_.dialect() != Dialect::kPostgres) return {};
    return db_.RunScript(
        fmt::format("SELECT setval(pg_get_serial_sequence('{0}', '{1}'), max({1})) FROM {0}",
                    table_.name, table_.counter));
  }

  int64_t rows() const { return rows_; }

 private:
  static constexpr size_t kBatchRows = 50;

  Result<> Insert(std::span<const Row> rows) {
    std::vector<Parameter> parameters;
    for (const Row& row : rows) {
      for (const Cell& cell : row.cells) {
        parameters.push_back(std::visit([](const auto& value) { return Parameter(value); }, cell));
      }
    }
    const std::string tuple =
        fmt::format("({})", fmt::join(std::vector(rows.front().cells.size(), '?'), ","));
    JOUST_TRY(db_.Run(fmt::format("INSERT INTO {} ({}) VALUES {}", table_.name, table_.columns,
                                  fmt::join(std::vector(rows.size(), tuple), ",")),
                      parameters));
    return {};
  }

  Database& db_;
  Table table_;
  std::optional<size_t> secret_;
  std::vector<Row> waiting_;
  int64_t rows_ = 0;
};

}  // namespace

Result<int64_t> ReadTables(Database& db, TableSink& sink, std::span<const Table> tables) {
  int64_t rows = 0;
  JOUST_TRY(db.Transact(Access::kSnapshot, [&]() -> Result<> {
    for (const Table& table : tables) {
      const std::optional<size_t> secret = SecretColumn(table);
      const std::string select = fmt::format("SELECT {} FROM {}", table.columns,
                                             table.source.empty() ? table.name : table.source);
      JOUST_TRY(sink.Begin(table));
      JOUST_TRY(db.Stream(select, [&](Row row) {
        if (secret) row.cells[*secret] = std::string(Trim(row.Text(*secret)));
        ++rows;
        return sink.Add(std::move(row));
      }));
    }
    return {};
  }));
  return rows;
}

Result<int64_t> FillTables(Database& db, const std::function<Result<>(TableSink&)>& produce,
                           std::span<const Table> tables) {
  Loader loader(db);
  JOUST_TRY(db.Transact(Access::kExclusive, [&]() -> Result<> {
    JOUST_TRY(RequireEmpty(db, tables));
    JOUST_TRY(db.Execute("DELETE FROM salt"));
    JOUST_TRY(produce(loader));
    return loader.EndTable();
  }));
  return loader.rows();
}

Result<> RequireEmpty(Database& db, std::span<const Table> tables) {
  if (JOUST_TRY(HasData(db, tables))) {
    return Fail(Code::kConflict,
                "The database has data already, and is left as it is. Name an empty one with "
                "JOUST_DATABASE_URL, or a new folder with JOUST_DATA.");
  }
  return {};
}

Result<bool> HasData(Database& db, std::span<const Table> tables) {
  for (const Table& table : tables) {
    if (table.name == "salt") continue;  // A new database has that.
    if (!JOUST_TRY(db.Query(fmt::format("SELECT 1 FROM {} LIMIT 1", table.name))).empty()) {
      return true;
    }
  }
  return false;
}

}  // namespace joust::control::sql
