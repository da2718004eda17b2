// The models that a trial file names, as a server must be given them.
#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "base/json.h"

namespace joust::front {

// A path as a trial file in `folder` means it. It may start with "~/".
Path PathInTrial(const Path& folder, std::string_view path);

// Makes each source in a trial file absolute if it is a folder or a file, and puts a training run's
// checkpoints in the place of the run. What has the wrong shape is left for the request's reader.
// Returns the faults, as whole sentences.
std::vector<std::string> ResolveSources(const Path& folder, bool runs_here, Json& trial);

}  // namespace joust::front
