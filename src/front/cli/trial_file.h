#pragma once

#include "base/file.h"
#include "base/json.h"

namespace joust::front {

// The request that a trial file stands for, with the files that it names read into it. If those
// have faults, it fails with all of them and with the request's own, as CheckNoFaults() does.
// Unless the trial `runs_here`, an absolute path is one on the server.
Result<Json> ReadTrialFile(const Path& path, bool runs_here);

}  // namespace joust::front
