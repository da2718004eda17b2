// Files that no submission needs.
#pragma once

#include "control/server/config.h"

namespace joust::control {

struct Garbage {
  std::string kind;
  std::string name;
  uint64_t bytes = 0;
  std::string why_kept;  // Empty if it is removed, or would be.
};

// Converted files that nothing names, those that only inactive submissions do, and what Joust has
// downloaded from the Hub. Servers may be running. With `dry_run` it removes nothing.
Result<std::vector<Garbage>> CollectGarbage(const ServerConfig& config, const Environment& env,
                                            bool dry_run);

}  // namespace joust::control
