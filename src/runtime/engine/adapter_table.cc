#include "runtime/engine/adapter_table.h"

#include <malloc.h>

#include <algorithm>
#include <ranges>

#include <fcntl.h>
#include "base/text.h"
#include "runtime/arch/gguf_file.h"

namespace joust::runtime {

Result<> AdapterTable::Load(const std::string& name, const Path& file, Generator& generator) {
  Result<std::shared_ptr<const LoraWeights>> adapter = GgufFile::Open(file).and_then(
      [&](const GgufFile& open) { return generator.LoadAdapter(open); });
  malloc_trim(0);  // Or what reading it has freed would count as the worker's for good.
  if (!adapter) {
    Error error = std::move(adapter).error();
    error.message = ReplaceAll(error.message, file.native(), name);
    if (error.code == Code::kCorrupt) error.subject = name;
    return std::unexpected(std::move(error));
  }
  const uint64_t size = JOUST_TRY(JOUST_TRY(File::Open(file, O_RDONLY)).Size());
  const std::scoped_lock lock(mutex_);
  adapters_.try_emplace(name, *adapter, size);
  return {};
}

void AdapterTable::KeepOnly(std::span<const std::string> names) {
  std::unique_lock lock(mutex_);
  auto before =
      adapters_;  // Freeing one can take a call to vLLM, so that is done without the lock.
  std::erase_if(adapters_,
                [&](const auto& each) { return !std::ranges::contains(names, each.first); });
  lock.unlock();
  before.clear();
  malloc_trim(0);
}

Result<std::shared_ptr<const LoraWeights>> AdapterTable::Find(const std::string& name) const {
  if (name.empty()) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (const auto found = adapters_.find(name); found != adapters_.end())
    return found->second.weights;
  return Fail({.code = Code::kNotFound, .subject = "adapter"},
              "This worker has no adapter '{}'. GET /v1/adapters lists those that it has.",
              Excerpt(name));
}

std::vector<std::string> AdapterTable::names() const {
  const std::scoped_lock lock(mutex_);
  return {std::from_range, std::views::keys(adapters_)};
}

uint64_t AdapterTable::bytes() const {
  const std::scoped_lock lock(mutex_);
  uint64_t total = 0;
  for (const auto& [name, entry] : adapters_) total += entry.bytes;
  return total;
}

}  // namespace joust::runtime
