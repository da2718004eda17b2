// Copies all of a database, to a file or to a database of either kind.
//
// A backup is JSON Lines: a header, then each table's name and columns followed by its rows as
// arrays, and last the SHA-256 of all the lines before.
#pragma once

#include <cstdint>

#include "base/file.h"
#include "control/store/sql.h"

namespace joust::control {

// Each of these returns the number of rows.

// The database as it is at one moment, while servers go on writing. The file appears whole, and
// replaces none but an earlier backup. A database of an earlier release is not migrated: it is
// written in that release's format. kNotFound if the database is empty.
Result<int64_t> WriteBackup(sql::Database& db, const Path& path);

// These two fill `db` with everything or with nothing. They fail with kConflict if it has data, and
// with kCorrupt if the file is cut or damaged.
// A backup of an earlier format passes through a temporary SQLite database, in TMPDIR.
Result<int64_t> RestoreBackup(const Path& path, sql::Database& db);
Result<int64_t> CopyDatabase(sql::Database& source, sql::Database& db);

}  // namespace joust::control
