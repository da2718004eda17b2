#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/backends/cpu/batch.h"
#include "runtime/backends/cpu/kernels.h"
#include "runtime/backends/cpu/lora.h"
#include "runtime/backends/cpu/matrix.h"
#include "runtime/backends/cpu/operand.h"

namespace joust::runtime::cpu {

struct Linear {
  std::shared_ptr<const Matrix> weights;  // An embedding may be the output head too.
  std::vector<float> bias;                // May be empty.
  std::optional<LoraTarget> target;       // Set if an adapter may change it.
};

// SiLU needs a gate, and the exact GELU must have none.
enum class Activation : uint8_t { kSilu, kGeluTanh, kGeluErf };

struct FeedForward {
  Linear gate, up, down;  // The gate may be empty.
};

// Applies linear layers to some rows of a batch, on all threads of a pool, which must outlive it.
// Shapes are not checked. Not thread-safe.
class MatMul {
 public:
  struct Product {
    const Linear& layer;
    Batch& out;
  };

  MatMul(const Kernels& kernels, ThreadPool& pool)
      : kernels_(kernels), pool_(pool), in_(kernels), inner_(kernels) {}

  // From now on, each row of a batch has its adapter among `adapters`, which must stay as they are.
  // They may be null, or absent altogether.
  void UseAdapters(std::span<const PackedLora* const> adapters, size_t layer) {
    adapters_ = adapters;
    layer_ = layer;
  }

  // Up to three layers share one rounding of `in` and one round of tasks. Each `out` gets as many
  // rows as `in` has.
  void Run(const Batch& in, RowRange rows, std::initializer_list<Product> products);

  // These add their result to `sum`. That may be `in` only for a feed-forward block.
  void Add(const Batch& in, RowRange rows, const Linear& layer, Batch& sum);
  // The inner values are activated as each panel ends, while they are in the cache.
  void Add(const Batch& in, RowRange rows, const FeedForward& layers, Activation activation,
           Batch& sum);

  // After KeepInner(), inner() has the input of the last feed-forward block's down projection.
  void KeepInner() { keeps_inner_ = true; }
  const Batch& inner() const { return inner_floats_; }

 private:
  void PlanUpdate(LoraUpdate& update, const Linear& layer, RowRange rows) const;
  void AddProduct(const Operand& in, const Linear& layer, const LoraUpdate& update,
                  Rows<float> sum);

  const Kernels& kernels_;
  ThreadPool& pool_;
  Operand in_, inner_;
  Batch inner_floats_;
  bool keeps_inner_ = false;
  std::span<const PackedLora* const> adapters_;
  size_t layer_ = 0;
  std::array<LoraUpdate, 3> updates_;  // Of the products under way.
};

}  // namespace joust::runtime::cpu
