#pragma once

#include <cstddef>
#include <optional>

#include "base/file.h"

namespace joust {

// The processors that this process's control groups let it keep busy, rounded up: the lowest quota
// of its own group and those above it, in cgroup v1 or v2. `root` holds /proc and /sys.
std::optional<size_t> ProcessorQuota(const Path& root = "/");

}  // namespace joust
