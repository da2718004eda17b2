#pragma once

#include <functional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "base/file.h"

namespace joust::storage {

// Converted models, by name. An artifact is there whole or not at all. Thread-safe.
class Artifacts {
 public:
  using Writer = std::function<Result<>(const Path&)>;

  virtual ~Artifacts() = default;

  // Has `write` make the file, atomically, at a local path, and publishes it.
  virtual Result<> Put(const std::string& name, const Writer& write,
                       const std::stop_token& stop = {}) = 0;

  // In bytes; kNotFound if it is absent.
  virtual Result<uint64_t> SizeOf(const std::string& name) = 0;

  // kNotFound if it is absent, and kCorrupt if it is not what was stored. It may have to read the
  // file, but is cheap to repeat. A damaged one stays until Put() replaces it.
  virtual Result<> Verify(const std::string& name, const std::stop_token& stop = {}) = 0;
  // Those whose file on this machine has turned out to be damaged since the last call. A process
  // that has one open must start again, even if it has been replaced by now.
  virtual std::set<std::string> TakeDamaged() = 0;

  // Where a process on this machine can read it, which may take a download. It fails as Verify()
  // does.
  virtual Result<Path> Locate(const std::string& name, const std::stop_token& stop = {}) = 0;

  // It may be late to show what other servers have done. It also names those of which an
  // interrupted Put() has left something for Remove().
  virtual Result<std::vector<std::string>> List() = 0;
  virtual Result<> Remove(const std::string& name) = 0;  // Succeeds if it is absent.
};

// Whether a file is of a type that is stored here. Files of other types are left alone.
inline bool HasModelExtension(std::string_view name) {
  return name.ends_with(".gguf") || name.ends_with(".safetensors");
}

// Whether the error says nothing about the artifact. It may have been passed on by a worker.
inline bool IsS3Outage(const Error& error) {
  return error.code == Code::kUnavailable && error.origin == Origin::kS3;
}

// A server makes both of these again, so it is worth waiting for them.
inline std::unexpected<Error> ArtifactIsGone(std::string_view name) {
  return Fail({.code = Code::kNotFound, .retry_after = Seconds(10)},
              "The converted file {} is gone. It is converted again if a deployed submission needs "
              "it, as its log will show.",
              name);
}

inline std::unexpected<Error> ArtifactIsDamaged(std::string_view name) {
  return Fail({.code = Code::kCorrupt, .retry_after = Seconds(10)},
              "The converted file {} is damaged: it does not match its digest. It is converted "
              "again if a deployed submission needs it, as its log will show.",
              name);
}

// Whether it is one of those two, and not a worker's complaint about a file that is as it was
// stored.
inline bool IsLostArtifact(const Error& error) {
  return (error.code == Code::kNotFound || error.code == Code::kCorrupt) && error.retry_after;
}

}  // namespace joust::storage
