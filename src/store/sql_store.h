#pragma once

#include <memory>

#include "store/sql.h"
#include "store/store.h"

namespace joust {

// The store in a database that has been migrated.
std::unique_ptr<Store> MakeSqlStore(std::unique_ptr<sql::Database> database);

}  // namespace joust
