#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "storage/hub/cache.h"
#include "storage/hub/checkpoint_names.h"
#include "storage/hub/download.h"
#include "storage/hub/gguf_names.h"
#include "storage/hub/listing.h"
#include "storage/hub/local_files.h"
#include "storage/hub/model_files.h"
#include "storage/hub/parallel.h"

namespace joust::storage::hub {
namespace {

class RepoFiles final : public ModelFiles {
 public:
  RepoFiles(Config config, const std::string& repo, Listing listing, Reporter reporter)
      : ModelFiles(repo, std::move(listing.commit), listing.restricted),
        config_(std::move(config)),
        cache_(config_.cache, repo),
        files_(std::move(listing.files)),
        reporter_(std::move(reporter)) {}

  std::vector<std::string> List() const override {
    std::vector<std::string> names;
    names.reserve(files_.size());
    for (const auto& [name, file] : files_) names.push_back(name);
    return names;
  }

  Result<uint64_t> Size(const std::string& path) const override { return files_.at(path).size; }

  Result<std::string> Read(const std::string& path, uint64_t offset, uint64_t size) const override {
    return ReadRange(config_, {name(), commit(), path, files_.at(path)}, offset, size, reporter_);
  }

  Result<std::vector<Path>> Fetch(const std::vector<std::string>& names) override {
    constexpr uint64_t kWorthALine = 20'000'000;
    const uint64_t missing = DownloadBytesBeside(config_.cache, names);
    JOUST_TRY(RequireSpace(config_.cache, missing, "the download of " + name()));
    if (missing >= kWorthALine) {
      reporter_.log(Level::kInfo, fmt::format("Downloading {} of {} from the Hub.",
                                              FormatBytes(missing), name()));
    }
    std::vector<uint64_t> sizes;
    sizes.reserve(names.size());
    for (const std::string& file : names) sizes.push_back(files_.at(file).size);
    std::vector<Path> paths(names.size());
    const auto fetch = [&](size_t i, const Reporter& reporter,
                           const net::Cancelled& cancelled) -> Result<> {
      paths[i] = JOUST_TRY(FetchOne(names[i], reporter, cancelled));
      return {};
    };
    const std::string what =
        names.size() == 1 ? names.front() : fmt::format("{} files", names.size());
    JOUST_TRY(RunTransfers(sizes, "Downloading " + what, reporter_, fetch));
    return paths;
  }

  uint64_t DownloadBytesBeside(const Path& path,
                               const std::vector<std::string>& names) const override {
    uint64_t missing = 0;
    for (const std::string& file : names) missing += MissingBytes(files_.at(file));
    return OnSameDisk(path, config_.cache) ? missing : 0;
  }

 private:
  uint64_t MissingBytes(const RemoteFile& file) const {
    std::error_code absent;
    if (file_size(cache_.Blob(file.hash), absent) == file.size) return 0;
    const uint64_t begun = file_size(PartialPath(cache_.Blob(file.hash)), absent);
    return file.size - (absent ? 0 : std::min(begun, file.size));
  }

  Result<Path> FetchOne(const std::string& path, const Reporter& reporter,
                        const net::Cancelled& cancelled) const {
    const RemoteFile& file = files_.at(path);
    const File lock = JOUST_TRY(cache_.LockBlob(file.hash));
    JOUST_TRY(cache_.ClaimBlob(file.hash));
    JOUST_TRY(
        Run(config_, {name(), commit(), path, file, cache_.Blob(file.hash), cancelled}, reporter));
    return cache_.Link(commit(), path, file.hash);
  }

  Config config_;
  RepoCache cache_;
  std::map<std::string, RemoteFile> files_;
  Reporter reporter_;
};

bool HasAllWeights(const Path& folder) {
  if (Exists(folder / kSingleWeights)) return true;
  const Json index = ParseJson(ReadFile(folder / kShardIndex).value_or(""), "").value_or(Json());
  const Json& shards = Member(index, "weight_map");
  if (shards.empty()) return Exists(folder / kAdapterWeights);
  return std::ranges::all_of(shards, [&](const Json& shard) {
    return shard.is_string() && Exists(folder / shard.get<std::string>());
  });
}

// A snapshot whose weights did not all come is no use without the Hub.
bool IsWhole(const Path& snapshot) {
  const std::vector<std::string> names = OpenSnapshot(snapshot, "", "", false)->List();
  if (HasCheckpoint(names)) return HasAllWeights(snapshot);
  const auto has = [&](const std::string& name) { return std::ranges::contains(names, name); };
  return std::ranges::any_of(
             CheckpointFolders(names),
             [&](const std::string& folder) { return HasAllWeights(snapshot / folder); }) ||
         std::ranges::any_of(GgufModelsAmong(names), [&](const std::string& model) {
           return std::ranges::all_of(GgufPartsOf(model), has);
         });
}

}  // namespace

Result<std::unique_ptr<ModelFiles>> OpenRepo(const Config& config, const model::ModelRef& ref,
                                             const Reporter& reporter) {
  const RepoCache cache(config.cache, ref.repo);
  Result<Listing> listing =
      config.offline
          ? Fail(Code::kUnavailable,
                 "{} is not in the cache, and HF_HUB_OFFLINE forbids its download. Unset that.",
                 ref.repo)
          : List(config, ref, reporter);
  const auto cached = cache.CachedCommit(ref.revision);
  const bool usable = cached && IsWhole(cache.Snapshot(*cached));
  if (listing) {
    JOUST_TRY(cache.SetReader(config.token, listing->restricted));
    // The ref stays on a whole snapshot until a newer one is whole too.
    if (!usable || IsWhole(cache.Snapshot(listing->commit)))
      JOUST_TRY(cache.SetRef(ref.revision, listing->commit));
    return std::make_unique<RepoFiles>(config, ref.repo, *std::move(listing), reporter);
  }
  const bool transient = listing.error().transient();
  // A revision that was never cached may just be misspelt.
  if (cached && !transient) JOUST_TRY(cache.ForgetReader(config.token));
  if (!usable || !transient || !cache.MayRead(config.token)) {
    return std::unexpected(listing.error());
  }
  reporter.log(Level::kWarning,
               fmt::format("The Hub is unreachable, so the cached copy of {} is used.", ref.repo));
  return OpenSnapshot(cache.Snapshot(*cached), ref.repo, *cached, cache.IsRestricted());
}

}  // namespace joust::storage::hub
