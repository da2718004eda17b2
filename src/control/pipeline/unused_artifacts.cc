#include "control/pipeline/unused_artifacts.h"

namespace joust::control {

Result<std::vector<std::string>> UnusedArtifacts(Store& store, storage::Artifacts& artifacts) {
  std::vector<std::string> names = JOUST_TRY(artifacts.List());
  const std::set<std::string> used = JOUST_TRY(store.ArtifactsInUse());
  std::erase_if(names, [&](const std::string& name) {
    return !model::IsArtifactName(name) || used.contains(name);
  });
  return names;
}

Result<> RemoveIfUnused(Store& store, storage::Artifacts& artifacts, const std::string& name) {
  return store.WithArtifactLock([&]() -> Result<> {
    if (JOUST_TRY(store.ArtifactsInUse()).contains(name)) return {};
    return artifacts.Remove(name);
  });
}

}  // namespace joust::control
