// The SHA-256 of each file in a folder, kept beside it as NAME.sha256 in the form of sha256sum.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>

#include "base/clock.h"
#include "base/file.h"

namespace joust::storage {

inline constexpr std::string_view kDigestExtension = ".sha256";

// It reads a file when first asked about it, whenever it has been changed, and once a day. So most
// calls are cheap. Thread-safe, and other processes may use the same folder.
class Digests {
 public:
  explicit Digests(Path folder) : folder_(std::move(folder)) {}

  // Takes the file as it is now for the right one.
  Result<> Record(const std::string& name, const std::stop_token& stop);
  // It fails as Artifacts::Verify() does. A file without a digest passes, and only Verify() gives
  // it one.
  Result<> Verify(const std::string& name, const std::stop_token& stop);
  Result<> Compare(const std::string& name, const std::stop_token& stop);
  Result<> RemoveWithFile(const std::string& name);

  std::set<std::string> TakeDamaged();  // As Artifacts::TakeDamaged().

 private:
  struct Reading {
    std::mutex mutex;     // It guards the rest, so that two threads do not both read the file.
    std::string version;  // Of the file, as its metadata tell.
    std::string digest;
    Stopwatch age;
  };

  Path DigestFileOf(const std::string& name) const;
  Result<std::string> Compute(const std::string& name, const std::stop_token& stop);

  Path folder_;
  std::mutex mutex_;  // It guards the rest.
  std::map<std::string, std::shared_ptr<Reading>> readings_;
  std::map<std::string, std::string> wrong_digests_;  // The last that each file was found with.
  std::set<std::string> damaged_;
};

}  // namespace joust::storage
