#pragma once

#include <functional>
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

  // Where a process on this machine can read it, which may take a download; kNotFound if it is
  // absent.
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

inline std::unexpected<Error> ArtifactIsGone(std::string_view name) {
  return Fail(Code::kNotFound,
              "The converted file {} is gone. Deactivate the submission and redeploy it.", name);
}

}  // namespace joust::storage
