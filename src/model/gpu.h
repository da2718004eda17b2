// Graphics cards, and which of them a model goes to.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/field.h"

namespace joust::model {

// A choice of GPUs is one of these words, or names with commas between them.
inline constexpr std::string_view kAllGpus = "auto";
inline constexpr std::string_view kNoGpus = "none";

// What a process takes on each card that it uses, for the driver and for activations.
inline constexpr uint64_t kGpuOverhead = uint64_t{512} << 20;

// The load that a language model on a GPU is sized for: 16 requests at once, each with a prompt of
// 1,024 tokens and 8 candidates of 64.
inline constexpr size_t kGpuCandidates = 128;
inline constexpr size_t kGpuCacheTokens = size_t{16} * (1024 + 8 * 64);
// Unless the operator has set cache_mb. It holds that load for a model of Mistral 24B's size.
inline constexpr size_t kGpuCacheLimit = size_t{8} << 30;

struct Gpu {
  std::string name;         // libllama's, such as "CUDA0".
  std::string description;  // The maker's.
  uint64_t free = 0;        // Bytes.
  uint64_t total = 0;
  bool integrated = false;  // Its memory is the machine's.
  std::string slot;         // Its PCI address, such as "0000:01:00.0", if that is known.
  std::string uuid;         // NVIDIA's. It is the name too, if libllama cannot use the card.

  bool is_open_to_libllama() const { return name != uuid; }
  uint64_t room() const { return free > kGpuOverhead ? free - kGpuOverhead : 0; }

  bool operator==(const Gpu&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"name"}, self.name);
    visit({"description"}, self.description);
    visit({"free_bytes"}, self.free);
    visit({"total_bytes"}, self.total);
    visit({"integrated"}, self.integrated);
    visit({.key = "slot", .omit_if_zero = true}, self.slot);
    visit({.key = "uuid", .omit_if_zero = true}, self.uuid);
  }
};

// What `joust gpus --json` prints.
struct GpuList {
  std::vector<Gpu> gpus;

  void VisitFields(this auto& self, auto&& visit) { visit({"gpus"}, self.gpus); }
};

// The fewest GPUs that have room for `bytes`, the emptiest first. None if all together lack it.
std::vector<Gpu> ChooseGpus(uint64_t bytes, std::span<const Gpu> gpus);

uint64_t RoomOn(std::span<const Gpu> gpus);
std::string ChoiceOf(std::span<const Gpu> gpus);  // The choice that names just these.
std::string Describe(std::span<const Gpu> gpus);  // "CUDA0 (NVIDIA L4) and CUDA1 (NVIDIA L4)"

}  // namespace joust::model
