#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace joust {

// Files, with errors that name the path and a remedy. Their codes come from FileError().
using Path = std::filesystem::path;

// The error for a system call that failed with `number` while we tried to `verb` a file.
std::unexpected<Error> FileError(int number, std::string_view verb, const Path& path);

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// An open file, closed on destruction. Only ReadAt() and the other const calls may run on several
// threads at once.
class File {
 public:
  // `flags` are those of open(2). A new file gets mode 0666 less the umask.
  static Result<File> Open(const Path& path, int flags);

  const Path& path() const { return path_; }
  Result<uint64_t> Size() const;

  // Fills `out`, or fails with kCorrupt if the file ends first. Thread-safe.
  Result<> ReadAt(uint64_t offset, std::span<std::byte> out) const;
  Result<std::string> ReadToEnd();

  // Writes all the bytes, or fails. They are durable only after Sync().
  Result<> Write(std::string_view bytes);
  Result<> Truncate(uint64_t size);
  Result<> Sync();

  // An advisory lock, held until the file is closed or the process dies.
  Result<> Lock();
  bool TryLock();

 private:
  friend class AtomicFile;
  File(Descriptor descriptor, Path path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  Descriptor descriptor_;
  Path path_;
};

// A file that appears whole or not at all. Until Commit() it has no name, so that not even
// `kill -9` leaves a part behind. File systems without O_TMPFILE get a ".part" file instead.
class AtomicFile {
 public:
  static Result<AtomicFile> Create(const Path& path);
  AtomicFile(AtomicFile&& other) noexcept
      : file_(std::move(other.file_)), part_(std::exchange(other.part_, {})) {}
  ~AtomicFile();

  Result<> Write(std::string_view bytes) { return file_.Write(bytes); }
  Result<> WriteAt(uint64_t offset, std::string_view bytes);  // Write() then goes on from there.
  Path TemporaryPath() const;  // Through which this process can read it before Commit().
  Result<> Commit();           // Syncs the file, and replaces whatever had its name.

 private:
  AtomicFile(File file, Path part) : file_(std::move(file)), part_(std::move(part)) {}

  File file_;
  Path part_;  // Its temporary name, while it has one.
};

bool Exists(const Path& path);
bool OnSameDisk(const Path& a, const Path& b);  // Neither need exist yet.
Result<std::string> ReadFile(const Path& path);
Result<> WriteFile(const Path& path, std::string_view bytes);  // Atomically.
Result<> CreateFolders(const Path& path);
Result<> RemoveAll(const Path& path);
Result<> Rename(const Path& from, const Path& to);  // Durably.

// Fails with kNoSpace unless the disk that holds `path`, which need not exist yet, has room.
// It keeps 200 MB for the database, or a twentieth of a small disk.
Result<> RequireSpace(const Path& path, uint64_t bytes, std::string_view purpose);

bool IsNearlyFull(const Path& path);  // Under half of that is left.

}  // namespace joust
