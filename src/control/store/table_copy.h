// Reads and fills whole databases, row by row, in constant memory.
#pragma once

#include "control/store/sql.h"
#include "control/store/tables.h"

namespace joust::control::sql {

// Takes a database: each table in the order of kTables, and after each its rows.
class TableSink {
 public:
  virtual ~TableSink() = default;
  virtual Result<> Begin(const Table& table) = 0;
  virtual Result<> Add(Row row) = 0;
};

// From one snapshot. Returns the number of rows.
Result<int64_t> ReadTables(Database& db, TableSink& sink, std::span<const Table> tables = kTables);

// Stores all that `produce` gives, in one transaction. kConflict if the database has data.
Result<int64_t> FillTables(Database& db, const std::function<Result<>(TableSink&)>& produce,
                           std::span<const Table> tables = kTables);

Result<bool> HasData(Database& db, std::span<const Table> tables = kTables);
Result<> RequireEmpty(Database& db, std::span<const Table> tables = kTables);  // Or kConflict.

}  // namespace joust::control::sql
