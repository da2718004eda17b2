#pragma once

#include <memory>

#include "artifacts/artifacts.h"

namespace joust {

// Artifacts as the .gguf files of a folder, which several servers may share.
Result<std::unique_ptr<Artifacts>> OpenFolderArtifacts(const Path& folder);

// Removes the parts that a crash can leave there. No other process may be writing to the folder.
Result<> RemoveArtifactParts(const Path& folder);

}  // namespace joust
