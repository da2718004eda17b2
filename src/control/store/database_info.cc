#include "control/store/database_info.h"

#include <unistd.h>

#include <algorithm>

#include "control/store/postgres_schema.h"
#include "control/store/sql_values.h"
#include "control/store/sqlite.h"
#include "control/store/sqlite_schema.h"
#include "control/store/tables.h"
#include "control/submission/submission.h"

namespace joust::control::sql {
namespace {

// `list_tables` selects the names of the tables that are there.
Result<> InspectTables(Database& db, std::string_view list_tables, DatabaseInfo& info) {
  for (const Row& row : JOUST_TRY(db.Query(list_tables))) {
    const std::string& table = row.Text(0);
    if (info.version == 0 && std::ranges::contains(kTables, table, &Table::name)) {
      return Fail(Code::kConflict,
                  "The database has a table {} that is not Joust's. Give Joust one of its own.",
                  table);
    }
    if (table == "salt") {
      info.salt = JOUST_TRY(db.Query("SELECT max(value) FROM salt"))[0].Text(0);
    } else if (table == "submissions") {
      info.has_submissions = !JOUST_TRY(db.Query("SELECT 1 FROM submissions LIMIT 1")).empty();
      for (const Row& served : JOUST_TRY(db.Query(
               "SELECT findings FROM submissions WHERE status IN ('deployed', 'protected')"))) {
        info.served_artifacts.insert_range(
            ArtifactsOf(wire::FromJson<Findings>(JOUST_TRY(JsonAt(served, 0))).weights));
      }
    }
  }
  return {};
}

// A migration creates tables and alters those that are there.
Result<bool> MayWritePostgres(Database& db, bool migrates) {
  const auto lacking = JOUST_TRY(
      db.Query(migrates ? "SELECT 1 WHERE NOT coalesce(has_schema_privilege(current_schema, "
                          "'CREATE'), false) UNION ALL SELECT 1 FROM pg_tables WHERE schemaname = "
                          "current_schema AND tablename = 'joust_schema' AND NOT "
                          "pg_has_role(tableowner, 'USAGE')"
                        : "SELECT 1 WHERE NOT has_table_privilege('submissions', 'INSERT')"));
  return lacking.empty();
}

}  // namespace

Result<DatabaseInfo> InspectSqlite(const Path& path) {
  DatabaseInfo info{.name = fmt::format("SQLite, in {}", path.string()),
                    .latest = sqlite::kMigrations.size()};
  if (!Exists(path)) return info;
  if (access(path.c_str(), R_OK | W_OK) != 0) return FileError(errno, "write", path);
  const std::unique_ptr<Database> db = JOUST_TRY(sqlite::ConnectToRead(path));
  info.version = JOUST_TRY(KnownVersion(*db, sqlite::kMigrations, path.native()));
  JOUST_TRY(InspectTables(*db, "SELECT name FROM sqlite_schema WHERE type = 'table'", info));
  return info;
}

Result<DatabaseInfo> InspectPostgres(const postgres::Options& options) {
  const std::unique_ptr<Database> db = JOUST_TRY(postgres::Connect(options));
  // A limit of -1 is none, and least() passes over NULL.
  const Row about = JOUST_TRY(
      db->Query("SELECT split_part(current_setting('server_version'), ' ', 1), datname, rolname, "
                "least(current_setting('max_connections')::integer, nullif(datconnlimit, -1), "
                "nullif(rolconnlimit, -1)) FROM pg_database, pg_roles "
                "WHERE datname = current_database() AND rolname = current_user"))[0];
  DatabaseInfo info{.name = fmt::format("PostgreSQL {}, in the database {} as {}", about.Text(0),
                                        about.Text(1), about.Text(2)),
                    .latest = postgres::kMigrations.size(),
                    .connections = static_cast<size_t>(about.Integer(3))};
  info.version = JOUST_TRY(KnownVersion(*db, postgres::kMigrations, "The PostgreSQL database"));
  JOUST_TRY(InspectTables(*db, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema",
                          info));
  if (JOUST_TRY(MayWritePostgres(*db, info.version < info.latest))) return info;
  return Fail(Code::kForbidden,
              "The user {} may not write to the database {}. Make it the owner of the database and "
              "its tables.",
              about.Text(2), about.Text(1));
}

}  // namespace joust::control::sql
