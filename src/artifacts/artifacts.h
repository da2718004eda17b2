#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/file.h"

namespace joust {

// Converted models, by name. An artifact is there whole or not at all. Thread-safe.
class Artifacts {
 public:
  using Writer = std::function<Result<>(const Path&)>;

  virtual ~Artifacts() = default;

  // Has `write` make the file, atomically, at a local path, and publishes it.
  virtual Result<> Put(const std::string& name, const Writer& write) = 0;

  // Where a process on this machine can read it; kNotFound if it is absent.
  virtual Result<Path> Locate(const std::string& name) = 0;

  virtual Result<std::vector<std::string>> List() = 0;
  virtual Result<> Remove(const std::string& name) = 0;  // Succeeds if it is absent.
};

}  // namespace joust
