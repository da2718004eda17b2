#include "app/database.h"

#include <sys/stat.h>

#include "app/data_folder.h"
#include "cli/terminal.h"
#include "store/backup.h"
#include "store/sql_store.h"
#include "store/sqlite.h"
#include "store/table_copy.h"

namespace joust {
namespace {

Path SqliteFile(const ServerConfig& config) { return config.data / "joust.db"; }

Result<std::unique_ptr<sql::Database>> OpenDatabase(const ServerConfig& config) {
  if (config.uses_postgres()) return postgres::Open(config.postgres);
  JOUST_TRY(CreateDataFolder(config.data));
  return sqlite::Open(SqliteFile(config));
}

Result<> RequireSqliteFile(const ServerConfig& config) {
  if (Exists(SqliteFile(config))) return {};
  return Fail(Code::kNotFound, "There is no database {}. Give the server's JOUST_DATA.",
              SqliteFile(config).string());
}

}  // namespace

Result<std::unique_ptr<Store>> OpenStore(const ServerConfig& config) {
  return OpenDatabase(config).transform(MakeSqlStore);
}

Result<sql::Survey> SurveyDatabase(const ServerConfig& config) {
  return config.uses_postgres() ? sql::SurveyPostgres(config.postgres)
                                : sql::SurveySqlite(SqliteFile(config));
}

Result<> BackUp(const ServerConfig& config, const Path& file) {
  if (!config.uses_postgres()) JOUST_TRY(RequireSqliteFile(config));
  const std::unique_ptr<sql::Database> db = JOUST_TRY(OpenDatabase(config));
  // A nightly backup of the wrong database must not replace a good one.
  if (!JOUST_TRY(sql::HasData(*db))) {
    return Fail(Code::kNotFound,
                "The database is empty. Give the server's JOUST_DATA or JOUST_DATABASE_URL.");
  }
  umask(S_IRWXG | S_IRWXO);  // It will hold conversations and tokens.
  const int64_t rows = JOUST_TRY(WriteBackup(*db, file));
  PrintLine(fmt::format("Saved {} rows in {}.", rows, file.string()));
  return {};
}

Result<> Restore(const ServerConfig& config, const Path& file) {
  if (!Exists(file)) return FileError(ENOENT, "open", file);
  const File lock = JOUST_TRY(KeepServersOut(config.data));
  const std::unique_ptr<sql::Database> db = JOUST_TRY(OpenDatabase(config));
  const int64_t rows = JOUST_TRY(RestoreBackup(file, *db));
  PrintLine(fmt::format("Restored {} rows from {}.", rows, file.string()));
  return {};
}

Result<> MoveToPostgres(const ServerConfig& config) {
  if (!config.uses_postgres()) {
    return Fail(Code::kInvalid, "Name an empty PostgreSQL database with JOUST_DATABASE_URL.");
  }
  JOUST_TRY(RequireSqliteFile(config));
  const File lock = JOUST_TRY(KeepServersOut(config.data));  // Their next votes would stay behind.
  const std::unique_ptr<sql::Database> source = JOUST_TRY(sqlite::Open(SqliteFile(config)));
  const std::unique_ptr<sql::Database> target = JOUST_TRY(OpenDatabase(config));
  const int64_t rows = JOUST_TRY(CopyDatabase(*source, *target));
  PrintLine(
      fmt::format("Copied {} rows to PostgreSQL. Serve with the same JOUST_DATABASE_URL.", rows));
  PrintLine(fmt::format("{} is no longer used, and can be removed.", SqliteFile(config).string()));
  return {};
}

}  // namespace joust
