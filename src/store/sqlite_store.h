#pragma once

#include "store/sql_store.h"
#include "store/sqlite.h"

namespace joust {

inline Result<std::unique_ptr<Store>> OpenSqliteStore(const Path& path) {
  return sqlite::Open(path).transform(MakeSqlStore);
}

}  // namespace joust
