#include "control/server/database.h"

#include <sys/stat.h>

#include "control/server/data_folder.h"
#include "control/store/backup.h"
#include "control/store/sql_store.h"
#include "control/store/sqlite.h"

namespace joust::control {
namespace {

Result<std::unique_ptr<sql::Database>> OpenDatabase(const ServerConfig& config) {
  if (config.uses_postgres()) return postgres::Open(config.postgres);
  JOUST_TRY(CreateDataFolder(config.data));
  return sqlite::Open(SqliteFile(config));
}

}  // namespace

Path SqliteFile(const ServerConfig& config) { return config.data / "joust.db"; }

Result<> RequireSqliteFile(const ServerConfig& config) {
  if (Exists(SqliteFile(config))) return {};
  return Fail(Code::kNotFound, "There is no database {}. Give the server's JOUST_DATA.",
              SqliteFile(config).string());
}

Result<std::unique_ptr<Store>> OpenStore(const ServerConfig& config) {
  return OpenDatabase(config).transform(MakeSqlStore);
}

Result<sql::DatabaseInfo> InspectDatabase(const ServerConfig& config) {
  return config.uses_postgres() ? sql::InspectPostgres(config.postgres)
                                : sql::InspectSqlite(SqliteFile(config));
}

Result<int64_t> BackUp(const ServerConfig& config, const Path& file) {
  if (!config.uses_postgres()) JOUST_TRY(RequireSqliteFile(config));
  // A migration would break the servers of an earlier release that still run on it.
  const std::unique_ptr<sql::Database> db =
      JOUST_TRY(config.uses_postgres() ? postgres::Connect(config.postgres)
                                       : sqlite::Connect(SqliteFile(config)));
  umask(S_IRWXG | S_IRWXO);  // It will hold conversations and tokens.
  return WriteBackup(*db, file);
}

Result<int64_t> Restore(const ServerConfig& config, const Path& file) {
  if (!Exists(file)) return FileError(ENOENT, "open", file);
  const File lock = JOUST_TRY(LockOutServers(config.data));
  const std::unique_ptr<sql::Database> db = JOUST_TRY(OpenDatabase(config));
  return RestoreBackup(file, *db);
}

Result<int64_t> MoveToPostgres(const ServerConfig& config) {
  if (!config.uses_postgres()) {
    return Fail(Code::kInvalid, "Name an empty PostgreSQL database with JOUST_DATABASE_URL.");
  }
  JOUST_TRY(RequireSqliteFile(config));
  const File lock = JOUST_TRY(LockOutServers(config.data));  // Their next votes would stay behind.
  const std::unique_ptr<sql::Database> source = JOUST_TRY(sqlite::Open(SqliteFile(config)));
  const std::unique_ptr<sql::Database> target = JOUST_TRY(OpenDatabase(config));
  return CopyDatabase(*source, *target);
}

}  // namespace joust::control
