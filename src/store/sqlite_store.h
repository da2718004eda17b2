#pragma once

#include <memory>

#include "base/file.h"
#include "store/store.h"

namespace joust {

// Creates or migrates the database. One from a newer Joust is refused, untouched. Several processes
// may have it open.
Result<std::unique_ptr<Store>> OpenSqliteStore(const Path& path);

}  // namespace joust
