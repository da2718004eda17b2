// Adapters beside the base's weights. A row's update is computed in two steps: A shrinks its inputs
// to a few values, and B expands those into each panel of sums while that is in the cache.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "runtime/arch/lora.h"
#include "runtime/backends/backend.h"
#include "runtime/backends/cpu/batch.h"

namespace joust::runtime::cpu {

struct PackedFactors {
  size_t rank = 0;                  // 0 if the matrix is not changed.
  std::vector<Half> a;              // For each group of ranks, kRankGroup values for each input.
  std::vector<FloatBlock<Half>> b;  // For each panel of outputs, a block for each rank.
};

struct PackedLora final : LoraWeights {
  std::vector<std::array<PackedFactors, kLoraTargets.size()>> layers;
};

Result<std::shared_ptr<const LoraWeights>> LoadLora(const GgufFile& file, const ModelConfig& base);

// What the adapters of some rows add to one product. Its memory is kept from one batch to the next.
class LoraUpdate {
 public:
  // `adapters` has one for each row, or null. With no `target`, or no adapters, it stays empty.
  void Reset(std::span<const PackedLora* const> adapters, size_t layer,
             std::optional<LoraTarget> target);
  bool empty() const { return runs_.empty(); }

  // The first step, for several products with the same input, in one round of tasks.
  static void Shrink(const Kernels& kernels, ThreadPool& pool, Rows<const float> in,
                     std::span<LoraUpdate> updates);

  // The second. `sums` is kPanel wide, and holds the rows from `first_row` on. Thread-safe.
  void AddToPanel(const Kernels& kernels, size_t first_row, size_t panel,
                  std::span<float> sums) const;

 private:
  // Neighbouring rows with the same adapter.
  struct Run {
    size_t first = 0;
    size_t count = 0;
    const PackedFactors* factors = nullptr;
  };

  std::vector<Run> runs_;
  Batch shrunk_;
};

}  // namespace joust::runtime::cpu
