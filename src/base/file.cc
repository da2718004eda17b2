#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/hash.h"
#include "base/text.h"

namespace joust {
namespace {

Path FolderOf(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

Path NearestExisting(const Path& path) {
  std::error_code unknown;
  Path existing = absolute(path, unknown);
  while (existing.has_relative_path() && !Exists(existing)) existing = existing.parent_path();
  return existing;
}

// Sends each finished stretch of a large file on its way to the disk, so that its sync is short.
void StartWriteBack(int fd, off_t just_written) {
  constexpr off_t kStretch = off_t{32} << 20;
  const off_t end = lseek(fd, 0, SEEK_CUR);
  if (end >= kStretch && end % kStretch < just_written) {
    sync_file_range(fd, 0, end - end % kStretch, SYNC_FILE_RANGE_WRITE);
  }
}

Result<> SyncFolderOf(const Path& path) {
  return JOUST_TRY(File::Open(FolderOf(path), O_RDONLY)).Sync();
}

Path PartName(const Path& path) { return fmt::format("{}.{}.part", path.string(), RandomHex(4)); }

uint64_t ReserveOf(const std::filesystem::space_info& disk) {
  return std::min<uint64_t>(200'000'000, disk.capacity / 20);
}

}  // namespace

std::unexpected<Error> FileError(int number, std::string_view verb, const Path& path) {
  const std::string cause = fmt::format("Cannot {} {}: {}.", verb, path.string(),
                                        std::generic_category().message(number));
  switch (number) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return Fail(Code::kNoSpace, "{} The disk is full: free some space and try again.", cause);
    case ENOENT:
    case ENOTDIR:
      return Fail(Code::kNotFound, "{} Check the path.", cause);
    case EISDIR:
      return Fail(Code::kInvalid, "{} Give the path of a file.", cause);
    case EACCES:
    case EPERM:
    case EROFS:
      return Fail(Code::kForbidden, "{} Check its permissions, or choose another place.", cause);
    default:
      return Fail(Code::kInternal, "{}", cause);
  }
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

Result<File> File::Open(const Path& path, int flags) {
  Descriptor descriptor(open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!descriptor) return FileError(errno, "open", path);
  return File(std::move(descriptor), path);
}

Result<uint64_t> File::Size() const {
  struct stat status{};
  if (fstat(descriptor_.get(), &status) != 0) return FileError(errno, "measure", path_);
  return status.st_size;
}

Result<> File::ReadAt(uint64_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(descriptor_.get(), out.data(), out.size(), static_cast<off_t>(offset)));
    if (count < 0) return FileError(errno, "read", path_);
    if (count == 0) {
      return Fail(Code::kCorrupt, "{} is cut short. Get a whole copy of it.", path_.string());
    }
    out = out.subspan(count);
    offset += count;
  }
  return {};
}

Result<std::string> File::ReadToEnd() {
  std::string bytes;
  bytes.reserve(Size().value_or(0));
  std::array<char, 1 << 16> buffer{};
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_.get(), buffer.data(), buffer.size()));
    if (count < 0) return FileError(errno, "read", path_);
    if (count == 0) return bytes;
    bytes.append(buffer.data(), count);
  }
}

Result<> File::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_.get(), bytes.data(), bytes.size()));
    if (count < 0) return FileError(errno, "write", path_);
    bytes.remove_prefix(count);
    StartWriteBack(descriptor_.get(), count);
  }
  return {};
}

Result<> File::Truncate(uint64_t size) {
  if (ftruncate(descriptor_.get(), static_cast<off_t>(size)) != 0) {
    return FileError(errno, "truncate", path_);
  }
  return {};
}

Result<> File::Sync() {
  if (fsync(descriptor_.get()) != 0) return FileError(errno, "write", path_);
  return {};
}

Result<> File::Lock() {
  if (TEMP_FAILURE_RETRY(flock(descriptor_.get(), LOCK_EX)) != 0) {
    return FileError(errno, "lock", path_);
  }
  return {};
}

bool File::TryLock() { return flock(descriptor_.get(), LOCK_EX | LOCK_NB) == 0; }

Result<AtomicFile> AtomicFile::Create(const Path& path) {
  std::error_code absent;
  if (is_directory(path, absent)) return FileError(EISDIR, "write", path);
  Path part;
  Descriptor descriptor(open(FolderOf(path).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  if (!descriptor) {
    part = PartName(path);
    descriptor = Descriptor(open(part.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
    if (!descriptor) return FileError(errno, "create", path);
  }
  // The lock tells a sweep that the part has a living writer. One may have come just before it.
  File file(std::move(descriptor), path);
  std::ignore = file.Lock();
  if (!part.empty() && !Exists(part)) return Create(path);
  return AtomicFile(std::move(file), std::move(part));
}

AtomicFile::~AtomicFile() {
  if (!part_.empty()) unlink(part_.c_str());
}

Result<> AtomicFile::WriteAt(uint64_t offset, std::string_view bytes) {
  if (lseek(file_.descriptor_.get(), static_cast<off_t>(offset), SEEK_SET) < 0) {
    return FileError(errno, "write", file_.path());
  }
  return file_.Write(bytes);
}

Path AtomicFile::TemporaryPath() const {
  return fmt::format("/proc/self/fd/{}", file_.descriptor_.get());
}

Result<> AtomicFile::Commit() {
  JOUST_TRY(file_.Sync());
  if (part_.empty()) {
    const Path self = TemporaryPath();
    const auto link_as = [&](const Path& name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    if (link_as(file_.path())) return SyncFolderOf(file_.path());
    // Only a rename can replace a file.
    part_ = PartName(file_.path());
    if (!link_as(part_)) return FileError(errno, "create", file_.path());
  }
  JOUST_TRY(Rename(part_, file_.path()));
  part_.clear();
  return {};
}

bool Exists(const Path& path) {
  std::error_code absent;
  return exists(path, absent);
}

bool OnSameDisk(const Path& a, const Path& b) {
  struct stat first{};
  struct stat second{};
  return stat(NearestExisting(a).c_str(), &first) == 0 &&
         stat(NearestExisting(b).c_str(), &second) == 0 && first.st_dev == second.st_dev;
}

Result<std::string> ReadFile(const Path& path) {
  return JOUST_TRY(File::Open(path, O_RDONLY)).ReadToEnd();
}

Result<> WriteFile(const Path& path, std::string_view bytes) {
  AtomicFile file = JOUST_TRY(AtomicFile::Create(path));
  JOUST_TRY(file.Write(bytes));
  return file.Commit();
}

Result<> CreateFolders(const Path& path) {
  std::error_code error;
  create_directories(path, error);
  if (error) return FileError(error.value(), "create", path);
  return {};
}

Result<> RemoveAll(const Path& path) {
  std::error_code error;
  remove_all(path, error);
  if (error) return FileError(error.value(), "remove", path);
  return {};
}

Result<> Rename(const Path& from, const Path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) return FileError(errno, "create", to);
  return SyncFolderOf(to);
}

Result<> RequireSpace(const Path& path, uint64_t bytes, std::string_view purpose) {
  std::error_code unknown;
  const std::filesystem::space_info disk = space(NearestExisting(path), unknown);
  const uint64_t reserve = ReserveOf(disk);
  if (unknown || bytes == 0 || disk.available >= bytes + reserve) return {};
  return Fail(Code::kNoSpace,
              "The disk is too full for {}: it needs {}, and {} is free, of which {} must stay so. "
              "Free some space and try "
              "again.",
              purpose, FormatBytes(bytes), FormatBytes(disk.available),
              FormatBytes(std::min<uint64_t>(reserve, disk.available)));
}

bool IsNearlyFull(const Path& path) {
  std::error_code unknown;
  const std::filesystem::space_info disk = space(NearestExisting(path), unknown);
  return !unknown && disk.available < ReserveOf(disk) / 2;
}

}  // namespace joust
