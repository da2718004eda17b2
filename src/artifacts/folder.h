#pragma once

#include <memory>

#include "artifacts/artifacts.h"

namespace joust {

// Artifacts as the .gguf files of a folder, which no other process may be writing to. Opening
// removes the parts that a crash can leave.
Result<std::unique_ptr<Artifacts>> OpenFolderArtifacts(const Path& folder);

}  // namespace joust
