#pragma once

#include <memory>

#include "storage/artifacts/artifacts.h"

namespace joust::storage {

// Artifacts as the .gguf files of a folder, which several servers may share.
Result<std::unique_ptr<Artifacts>> OpenFolderArtifacts(const Path& folder);

// Removes the parts and the lone digests that a crash can leave there. A living writer's are
// locked, and stay.
Result<> RemoveArtifactParts(const Path& folder);

}  // namespace joust::storage
