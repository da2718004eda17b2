#pragma once

#include <optional>
#include <string>

#include <vector>
#include "base/file.h"

namespace joust::storage::hub {

// One repo's place in the cache that huggingface_hub keeps, so that both share their downloads.
// It holds only paths. Threads and processes that share the cache keep out of each other's way
// through LockBlob().
class RepoCache {
 public:
  RepoCache(const Path& cache, const std::string& repo);

  Path Blob(const std::string& hash) const { return folder_ / "blobs" / hash; }
  Path Snapshot(const std::string& commit) const { return folder_ / "snapshots" / commit; }

  // Waits until no other process is writing the blob, and keeps them out while the file is open.
  Result<File> LockBlob(const std::string& hash) const;

  // Notes that Joust is about to download a blob, unless another program has done that already.
  Result<> ClaimBlob(const std::string& hash) const;

  // Makes a blob appear in a snapshot, and returns its path there. The caller holds its lock.
  Result<Path> Link(const std::string& commit, const std::string& name,
                    const std::string& hash) const;

  Result<> SetRef(const std::string& revision, const std::string& commit) const;

  // The commit that `revision` last stood for, if it has a snapshot.
  std::optional<std::string> CachedCommit(const std::string& revision) const;

  // Without the Hub, a private or gated repo is only for the tokens that the Hub last let in.
  Result<> SetReader(const std::string& token, bool restricted) const;
  Result<> ForgetReader(const std::string& token) const;
  bool IsRestricted() const { return Exists(Readers()); }
  bool MayRead(const std::string& token) const;

 private:
  Path Readers() const { return folder_ / ".joust_readers"; }

  Path folder_;
  Path locks_;
};

struct CachedRepo {
  std::string name;
  Path folder;
  uint64_t bytes = 0;
  bool is_ours = false;  // Joust downloaded every file of it.
};

// The repos of which Joust has downloaded any file, by name.
std::vector<CachedRepo> ListClaimedRepos(const Path& cache);

}  // namespace joust::storage::hub
