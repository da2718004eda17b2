// The database that the settings name, and copies of it.
#pragma once

#include "control/server/config.h"
#include "control/store/database_info.h"
#include "control/store/store.h"

namespace joust::control {

Path SqliteFile(const ServerConfig& config);             // It need not exist.
Result<> RequireSqliteFile(const ServerConfig& config);  // kNotFound unless it does.

// For SQLite, this creates the data folder if it is not there.
Result<std::unique_ptr<Store>> OpenStore(const ServerConfig& config);
Result<sql::DatabaseInfo> InspectDatabase(const ServerConfig& config);  // This creates nothing.

// These three return the number of rows that they copied.
Result<int64_t> BackUp(const ServerConfig& config, const Path& file);
Result<int64_t> Restore(const ServerConfig& config, const Path& file);
// From the data folder's SQLite file, which stays as it is.
Result<int64_t> MoveToPostgres(const ServerConfig& config);

}  // namespace joust::control
