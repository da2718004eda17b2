#include "storage/hub/cache.h"

#include <fcntl.h>

#include <algorithm>
#include "base/hash.h"
#include "base/text.h"

namespace joust::storage::hub {
namespace {

constexpr std::string_view kRepoFolderStart = "models--";
constexpr const char* kClaims = ".joust_blobs";  // An empty folder in here for each hash.

}  // namespace

RepoCache::RepoCache(const Path& cache, const std::string& repo)
    : folder_(cache / (std::string(kRepoFolderStart) + ReplaceAll(repo, "/", "--"))),
      locks_(cache / ".locks" / folder_.filename()) {}

Result<File> RepoCache::LockBlob(const std::string& hash) const {
  JOUST_TRY(CreateFolders(locks_));
  JOUST_TRY(CreateFolders(Blob(hash).parent_path()));
  File lock = JOUST_TRY(File::Open(locks_ / (hash + ".lock"), O_CREAT | O_RDWR));
  JOUST_TRY(lock.Lock());
  return lock;
}

Result<> RepoCache::ClaimBlob(const std::string& hash) const {
  return Exists(Blob(hash)) ? Result<>() : CreateFolders(folder_ / kClaims / hash);
}

Result<Path> RepoCache::Link(const std::string& commit, const std::string& name,
                             const std::string& hash) const {
  Path link = Snapshot(commit) / name;
  std::error_code error;
  if (equivalent(link, Blob(hash), error)) return link;
  JOUST_TRY(CreateFolders(link.parent_path()));
  // Under the blob's lock, nobody else is making this link.
  remove(link, error);
  create_symlink(Blob(hash).lexically_relative(link.parent_path()), link, error);
  if (error) return FileError(error.value(), "create", link);
  return link;
}

Result<> RepoCache::SetRef(const std::string& revision, const std::string& commit) const {
  const Path ref = folder_ / "refs" / revision;
  if (revision == commit || ReadFile(ref) == commit) return {};
  JOUST_TRY(CreateFolders(ref.parent_path()));
  return WriteFile(ref, commit);
}

std::optional<std::string> RepoCache::CachedCommit(const std::string& revision) const {
  std::string commit(Trim(ReadFile(folder_ / "refs" / revision).value_or(revision)));
  if (commit.empty() || !Exists(Snapshot(commit))) return std::nullopt;
  return commit;
}

Result<> RepoCache::SetReader(const std::string& token, bool restricted) const {
  if (!restricted) return IsRestricted() ? RemoveAll(Readers()) : Result<>();
  return CreateFolders(Readers() / Sha256(token));
}

Result<> RepoCache::ForgetReader(const std::string& token) const {
  return IsRestricted() ? RemoveAll(Readers() / Sha256(token)) : Result<>();
}

bool RepoCache::MayRead(const std::string& token) const {
  return !IsRestricted() || Exists(Readers() / Sha256(token));
}

std::vector<CachedRepo> ListClaimedRepos(const Path& cache) {
  using std::filesystem::directory_iterator;
  std::vector<CachedRepo> repos;
  std::error_code gone;
  for (const Path& folder : directory_iterator(cache, gone)) {
    const std::string name = folder.filename();
    if (!name.starts_with(kRepoFolderStart) || !Exists(folder / kClaims)) continue;
    CachedRepo repo{ReplaceAll(name.substr(kRepoFolderStart.size()), "--", "/"), folder, 0, true};
    for (const auto& blob : directory_iterator(folder / "blobs", gone)) {
      const uint64_t bytes = blob.file_size(gone);
      repo.bytes += gone ? 0 : bytes;
      repo.is_ours &= Exists(folder / kClaims / blob.path().stem());
    }
    // Joust only puts links there. Other programs may put the files themselves.
    for (const auto& file :
         std::filesystem::recursive_directory_iterator(folder / "snapshots", gone)) {
      repo.is_ours &= file.is_symlink(gone) || file.is_directory(gone);
    }
    repos.push_back(std::move(repo));
  }
  std::ranges::sort(repos, {}, &CachedRepo::name);
  return repos;
}

}  // namespace joust::storage::hub
