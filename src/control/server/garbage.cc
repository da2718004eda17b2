#include "control/server/garbage.h"

#include <algorithm>

#include "control/pipeline/unused_artifacts.h"
#include "control/server/backends.h"
#include "control/server/data_folder.h"
#include "control/server/database.h"
#include "storage/hub/cache.h"
#include "storage/hub/config.h"

namespace joust::control {
namespace {

constexpr const char* kConvertedFile = "converted";

Result<std::vector<Garbage>> CollectUnused(const ServerConfig& config, Store& store,
                                           storage::Artifacts& artifacts, bool dry_run) {
  const Result<std::unique_ptr<DataFolderLock>> lock = DataFolderLock::Acquire(config, store);
  if (!lock && !IsFolderInUse(lock.error())) return std::unexpected(lock.error());
  std::vector<Garbage> found;
  if (!lock) return found;  // That server removes them itself, within seconds.
  if (!dry_run) JOUST_TRY((*lock)->Sweep());
  for (const std::string& name : JOUST_TRY(UnusedArtifacts(store, artifacts))) {
    found.push_back({kConvertedFile, name, artifacts.SizeOf(name).value_or(0)});
    if (!dry_run) JOUST_TRY(RemoveIfUnused(store, artifacts, name));
  }
  return found;
}

// It takes a teardown to free these, which cannot be undone.
Result<std::vector<Garbage>> FindOnlyInactive(Store& store, storage::Artifacts& artifacts) {
  using enum Status;
  std::map<std::string, std::string> inactive;  // One submission for each artifact.
  std::set<std::string> needed;
  for (const Submission& each :
       JOUST_TRY(store.ListSubmissions({kPending, kDeployed, kProtected, kInactive}))) {
    const Weights& weights = each.findings.weights;
    const bool idle = each.status == kInactive && JOUST_TRY(store.BlendsOf(each.id)).empty();
    for (const std::string& name : {weights.model, weights.adapter, weights.reward}) {
      if (idle) {
        inactive[name] = each.id;
      } else {
        needed.insert(name);
      }
    }
  }
  std::vector<Garbage> found;
  for (const auto& [name, id] : inactive) {
    if (name.empty() || needed.contains(name)) continue;
    found.push_back({kConvertedFile, name, artifacts.SizeOf(name).value_or(0),
                     fmt::format("The inactive {} keeps it until its teardown", id)});
  }
  return found;
}

Result<bool> MayBeConverting(Store& store) {
  using enum Status;
  const auto converts = [](const Submission& each) {
    return each.stage == Stage::kConvert || each.stage == Stage::kSafetyScore;
  };
  return std::ranges::any_of(JOUST_TRY(store.ListSubmissions({kPending, kDeployed, kProtected})),
                             converts) ||
         !JOUST_TRY(store.trials().UnfinishedParts()).empty();
}

Result<std::vector<Garbage>> CollectDownloads(Store& store, const storage::hub::Config& hub,
                                              bool dry_run) {
  std::vector<Garbage> found;
  for (const storage::hub::CachedRepo& repo : storage::hub::ListClaimedRepos(hub.cache)) {
    std::string why_kept;
    if (JOUST_TRY(MayBeConverting(store)))
      why_kept = "A conversion may be reading it. Try again later";
    if (hub.offline) why_kept = "With HF_HUB_OFFLINE set, it could not be downloaded again";
    if (!repo.is_ours) why_kept = "Another program has files in it";
    found.push_back({"download", repo.name, repo.bytes, std::move(why_kept)});
    if (!dry_run && found.back().why_kept.empty()) JOUST_TRY(RemoveAll(repo.folder));
  }
  return found;
}

}  // namespace

Result<std::vector<Garbage>> CollectGarbage(const ServerConfig& config, const Environment& env,
                                            bool dry_run) {
  // The wrong database would not know what is in use.
  if (!config.uses_postgres()) JOUST_TRY(RequireSqliteFile(config));
  const std::unique_ptr<Store> store = JOUST_TRY(OpenStore(config));
  const std::string salt = JOUST_TRY(store->Salt());
  JOUST_TRY(CheckFolderIsFor(config, salt, !JOUST_TRY(store->ListSubmissions({})).empty()));
  const std::unique_ptr<storage::Artifacts> artifacts = JOUST_TRY(OpenArtifacts(config, salt, env));
  std::vector<Garbage> found = JOUST_TRY(CollectUnused(config, *store, *artifacts, dry_run));
  found.append_range(JOUST_TRY(CollectDownloads(*store, storage::hub::ConfigFrom(env), dry_run)));
  found.append_range(JOUST_TRY(FindOnlyInactive(*store, *artifacts)));
  return found;
}

}  // namespace joust::control
