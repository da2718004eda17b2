// Looks at a database without creating, migrating or otherwise changing it.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/file.h"
#include "control/store/postgres.h"

namespace joust::control::sql {

struct DatabaseInfo {
  std::string name;    // For people. It holds no password.
  size_t version = 0;  // The migrations that it has had,
  size_t latest = 0;   // and those that there are.
  std::string salt;    // Empty until a migration has made it.
  bool has_submissions = false;
  std::set<std::string> served_artifacts;  // Of the submissions that are deployed or protected.
  std::optional<size_t> connections;       // The most that it takes from our user.
};

// These fail where a server's start would, or its first write. The file need not exist.
Result<DatabaseInfo> InspectSqlite(const Path& path);
Result<DatabaseInfo> InspectPostgres(const postgres::Options& options);

}  // namespace joust::control::sql
