#include "storage/artifacts/digests.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/text.h"
#include "storage/artifacts/artifacts.h"

namespace joust::storage {
namespace {

Result<std::string> VersionOf(const Path& path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) {
    return errno == ENOENT ? ArtifactIsGone(path.filename().native())
                           : FileError(errno, "open", path);
  }
  return fmt::format("{} {} {}.{}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec,
                     facts.st_ctim.tv_nsec);
}

Result<std::string> HashFile(const Path& path, const std::stop_token& stop) {
  constexpr uint64_t kPieceBytes = 1 << 20;
  const File file = JOUST_TRY(File::Open(path, O_RDONLY));
  const uint64_t size = JOUST_TRY(file.Size());
  Hasher hasher(Hasher::Algorithm::kSha256);
  std::string piece;
  for (uint64_t offset = 0; offset < size; offset += kPieceBytes) {
    if (stop.stop_requested()) return Fail(Code::kCancelled, "The work was cancelled.");
    piece.resize(std::min(kPieceBytes, size - offset));
    JOUST_TRY(file.ReadAt(offset, std::as_writable_bytes(std::span(piece))));
    hasher.Add(piece);
  }
  return hasher.Finish();
}

// Nothing if the file is missing or holds no digest: damage to it says nothing about the model.
std::optional<std::string> ReadDigest(const Path& path) {
  constexpr size_t kDigits = 64;
  const std::string text = ReadFile(path).value_or("");
  if (text.find_first_not_of("0123456789abcdef") != kDigits) return std::nullopt;
  return text.substr(0, kDigits);
}

}  // namespace

Path Digests::DigestFileOf(const std::string& name) const {
  return folder_ / (name + std::string(kDigestExtension));
}

Result<std::string> Digests::Compute(const std::string& name, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Reading> reading =
      readings_.try_emplace(name, std::make_shared<Reading>()).first->second;
  lock.unlock();
  const std::scoped_lock turn(reading->mutex);
  const std::string version = JOUST_TRY(VersionOf(folder_ / name));
  if (version != reading->version || reading->age.Elapsed() > std::chrono::days(1)) {
    reading->digest = JOUST_TRY(HashFile(folder_ / name, stop));
    reading->version = version;
    reading->age = {};
  }
  return reading->digest;
}

Result<> Digests::Record(const std::string& name, const std::stop_token& stop) {
  const std::string digest = JOUST_TRY(Compute(name, stop));
  JOUST_TRY(WriteFile(DigestFileOf(name), fmt::format("{}  {}\n", digest, name)));
  const std::scoped_lock lock(mutex_);
  wrong_digests_.erase(name);
  return {};
}

Result<> Digests::Compare(const std::string& name, const std::stop_token& stop) {
  const std::string actual = JOUST_TRY(Compute(name, stop));
  if (ReadDigest(DigestFileOf(name)).value_or(actual) == actual) return {};
  const std::scoped_lock lock(mutex_);
  if (std::exchange(wrong_digests_[name], actual) != actual) damaged_.insert(name);
  return ArtifactIsDamaged(name);
}

Result<> Digests::Verify(const std::string& name, const std::stop_token& stop) {
  JOUST_TRY(Compare(name, stop));
  // A full disk must not keep a sound model from loading.
  if (!ReadDigest(DigestFileOf(name))) std::ignore = Record(name, stop);
  return {};
}

Result<> Digests::RemoveWithFile(const std::string& name) {
  JOUST_TRY(RemoveAll(folder_ / name));
  JOUST_TRY(RemoveAll(DigestFileOf(name)));
  const std::scoped_lock lock(mutex_);
  readings_.erase(name);
  wrong_digests_.erase(name);
  return {};
}

std::set<std::string> Digests::TakeDamaged() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(damaged_, {});
}

}  // namespace joust::storage
