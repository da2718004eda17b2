#pragma once

#include "base/file.h"
#include "base/json.h"

namespace joust::front {

// The request that a trial file stands for, with the files that it names read into it. If those
// have faults, it fails with all of them and with the request's own, as CheckNoFaults() does.
Result<Json> ReadTrialFile(const Path& path);

}  // namespace joust::front
