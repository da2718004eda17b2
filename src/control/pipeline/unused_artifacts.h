#pragma once

#include "control/store/store.h"
#include "storage/artifacts/artifacts.h"

namespace joust::control {

// Those of Joust's own that no submission and no recent trial names.
Result<std::vector<std::string>> UnusedArtifacts(Store& store, storage::Artifacts& artifacts);

// A stage names an artifact in the store before it looks for it. So on any server, it either keeps
// the artifact from this or finds it gone.
Result<> RemoveIfUnused(Store& store, storage::Artifacts& artifacts, const std::string& name);

}  // namespace joust::control
