#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "runtime/engine/generator.h"

namespace joust::runtime {

// The adapters that a worker has loaded, by name. One that is dropped lasts until the requests that
// use it have ended. Thread-safe, and no call holds up a request for another adapter.
class AdapterTable {
 public:
  // A failure changes nothing. kCorrupt has the name as its subject.
  Result<> Load(const std::string& name, const Path& file, Generator& generator);
  void KeepOnly(std::span<const std::string> names);

  // Null for an empty name, and kNotFound for one that is not loaded.
  Result<std::shared_ptr<const LoraWeights>> Find(const std::string& name) const;
  std::vector<std::string> names() const;
  uint64_t bytes() const;  // Of their files.

 private:
  struct Entry {
    std::shared_ptr<const LoraWeights> weights;
    uint64_t bytes = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Entry> adapters_;
};

}  // namespace joust::runtime
