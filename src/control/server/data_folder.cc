#include "control/server/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/hash.h"
#include "storage/artifacts/folder.h"

namespace joust::control {
namespace {

// Each server holds this one, shared or alone. It also says whose database the folder is for.
constexpr std::string_view kPresenceFile = "server.lock";
constexpr std::string_view kScratchLock = "owner.lock";
constexpr std::string_view kSharedMark = "postgresql ";

std::unexpected<Error> FolderInUse(const Path& data) {
  return Fail({.code = Code::kConflict, .subject = std::string(kPresenceFile)},
              "Another server is using {}. Stop it, or choose another folder with JOUST_DATA.",
              data.string());
}

// Taken to enter the folder or to sweep it, so that nobody sees another half way in.
Result<File> OpenDoor(const Path& data) { return File::Open(data / "door.lock", O_CREAT | O_RDWR); }

Result<> RemoveUnlocked(const Path& folder) {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    Result<File> lock = File::Open(entry.path() / kScratchLock, O_RDWR);
    const bool ownerless = lock ? lock->TryLock() : lock.error().code == Code::kNotFound;
    if (ownerless) JOUST_TRY(RemoveAll(entry.path()));
  }
  return {};
}

// The salt identifies a database, and goes with its backups.
std::string DigestOfSalt(const std::string& salt) { return Sha256("folder/" + salt); }

// Whether the folder's `claim` is that of another database. A folder with no claim had SQLite. To
// remove joust.db is a way to start afresh.
bool IsForeign(const ServerConfig& config, const std::string& claim, const std::string& salt,
               bool has_submissions) {
  if (claim.empty()) return config.uses_postgres() && !has_submissions;
  return !claim.ends_with(DigestOfSalt(salt)) &&
         (config.uses_postgres() || claim.starts_with(kSharedMark));
}

// A server removes the converted models that its database does not name, so a forgotten or a wrong
// database_url would cost them all.
Result<> RequireNoModels(const Path& data) {
  const Path artifacts = data / "artifacts";
  std::error_code absent;
  if (!Exists(artifacts) || is_empty(artifacts, absent)) return {};
  return Fail(Code::kConflict,
              "{} holds the models of another database, which this server would remove. Check "
              "JOUST_DATABASE_URL, bring the data over with `joust move` or `joust restore`, or "
              "choose another folder with JOUST_DATA. If they are this one's, remove {}.",
              artifacts.string(), (data / kPresenceFile).string());
}

Result<> ClaimForDatabase(const ServerConfig& config, Store& store, bool alone) {
  const Path path = config.data / kPresenceFile;
  const std::string salt = JOUST_TRY(store.Salt());
  const std::string claim =
      std::string(config.uses_postgres() ? kSharedMark : "") + DigestOfSalt(salt);
  const std::string earlier = JOUST_TRY(ReadFile(path));
  if (earlier == claim) return {};

  if (IsForeign(config, earlier, salt, !JOUST_TRY(store.ListSubmissions({})).empty())) {
    if (!alone) return FolderInUse(config.data);
    JOUST_TRY(RequireNoModels(config.data));
  }
  // In place, as the locks are on this very file.
  return JOUST_TRY(File::Open(path, O_WRONLY | O_TRUNC)).Write(claim);
}

}  // namespace

bool IsFolderInUse(const Error& error) {
  return error.code == Code::kConflict && error.subject == kPresenceFile;
}

Result<> CreateDataFolder(const Path& data) {
  if (Exists(data)) return {};
  JOUST_TRY(CreateFolders(data));
  std::error_code unsupported;
  permissions(data, std::filesystem::perms::owner_all, unsupported);
  return {};
}

Result<File> LockOutServers(const Path& data) {
  JOUST_TRY(CreateDataFolder(data));
  File lock = JOUST_TRY(File::Open(data / kPresenceFile, O_CREAT | O_RDWR));
  if (lock.TryLock()) return lock;
  return Fail(Code::kConflict, "A server is using {}. Stop it first.", data.string());
}

Result<> CheckFolderIsFor(const ServerConfig& config, const std::string& salt,
                          bool has_submissions) {
  const std::string claim = ReadFile(config.data / kPresenceFile).value_or("");
  if (IsForeign(config, claim, salt, has_submissions)) return RequireNoModels(config.data);
  return {};
}

Result<std::unique_ptr<DataFolderLock>> DataFolderLock::Acquire(const ServerConfig& config,
                                                                Store& store) {
  JOUST_TRY(CreateDataFolder(config.data));
  File door = JOUST_TRY(OpenDoor(config.data));
  JOUST_TRY(door.Lock());

  const Path path = config.data / kPresenceFile;
  Descriptor presence(open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666));
  if (!presence) return FileError(errno, "open", path);
  const bool alone = flock(presence.get(), LOCK_EX | LOCK_NB) == 0;
  const bool admitted =
      config.uses_postgres() ? flock(presence.get(), LOCK_SH | LOCK_NB) == 0 : alone;
  if (!admitted) return FolderInUse(config.data);
  JOUST_TRY(ClaimForDatabase(config, store, alone));

  const Path& own = config.pipeline.scratch;
  JOUST_TRY(RemoveUnlocked(own.parent_path()));
  JOUST_TRY(CreateFolders(own));
  File owner = JOUST_TRY(File::Open(own / kScratchLock, O_CREAT | O_RDWR));
  JOUST_TRY(owner.Lock());
  return std::unique_ptr<DataFolderLock>(new DataFolderLock(std::move(presence), std::move(owner)));
}

DataFolderLock::~DataFolderLock() { LogIfFailed(RemoveAll(scratch())); }

Result<> DataFolderLock::Announce(const std::string& url) const {
  // In place, as the lock is on this very file.
  return JOUST_TRY(File::Open(scratch() / kScratchLock, O_WRONLY | O_TRUNC)).Write(url);
}

std::vector<std::string> ServersUsingFolder(const ServerConfig& config) {
  std::vector<std::string> urls;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::directory_iterator(config.pipeline.scratch.parent_path(), absent)) {
    Result<File> lock = File::Open(entry.path() / kScratchLock, O_RDWR);
    const std::string url = lock ? lock->ReadToEnd().value_or("") : "";
    if (!url.empty() && !lock->TryLock()) urls.push_back(url);
  }
  return urls;
}

Result<> DataFolderLock::Sweep() const {
  const Path all = scratch().parent_path();
  JOUST_TRY(storage::RemoveArtifactParts(all.parent_path() / "artifacts"));
  File door = JOUST_TRY(OpenDoor(all.parent_path()));
  return door.TryLock() ? RemoveUnlocked(all) : Result<>();
}

}  // namespace joust::control
