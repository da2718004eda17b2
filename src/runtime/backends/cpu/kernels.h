// The vector kernels, compiled once for each instruction set. All are single-threaded, and none
// lets one row's result depend on the other rows of its call.
#pragma once

#include <cstddef>
#include <limits>
#include <span>

#include "runtime/backends/cpu/layout.h"
#include "runtime/backends/cpu/matrix.h"

namespace joust::runtime::cpu {

// Rows of floats, `stride` apart.
template <typename T>
struct Rows {
  T* data = nullptr;
  size_t stride = 0;

  T* operator[](size_t row) const { return data + row * stride; }
  Rows From(size_t row) const { return {(*this)[row], stride}; }
  operator Rows<const T>() const { return {data, stride}; }
};

// Rows of activations, in the form that a matrix takes. Group g of row r is at g * count + r.
struct Activations {
  size_t count = 0;
  Rows<const float> floats;
  const ByteGroup* bytes = nullptr;
  const ShortGroup* shorts = nullptr;
  const SplitGroup* split = nullptr;
  const Bf16Group* bf16 = nullptr;
};

// In whole blocks.
struct InputRange {
  size_t first = 0;
  size_t count = 0;
};

using HalfPanel = std::span<const FloatBlock<Half>>;

// So many of a LoRA's ranks are computed together.
inline constexpr size_t kRankGroup = 16;

// One query's softmax over the blocks that it has seen so far.
struct RunningSoftmax {
  float max = -std::numeric_limits<float>::infinity();
  float sum = 0;
};

struct AmxKernels;

struct Kernels {
  const char* instruction_set;
  const AmxKernels* amx = nullptr;  // Used in place of the others, where they apply.

  // These write a group for each 32 values, `stride` groups apart.
  void (*to_bytes)(std::span<const float> row, ByteGroup* groups, size_t stride);
  void (*to_shorts)(std::span<const float> row, ShortGroup* groups, size_t stride);

  // Adds the products with some inputs of a panel to `sums`, which is in.count by kPanel, and
  // starts a cache line.
  void (*multiply_panel)(const Matrix& matrix, size_t panel, InputRange inputs,
                         const Activations& in, float* sums);

  // Adds the product of `count` rows of `in` and `panel` to kPanel columns of `sums`, or replaces
  // them with it. Meanwhile it fetches as many blocks from `upcoming` into the cache.
  using HalvesKernel = void (*)(Rows<const float> in, size_t count, HalfPanel panel,
                                const void* upcoming, Rows<float> sums);
  HalvesKernel add_product, set_product;

  // Writes kRankGroup columns of `out`: the products of `count` rows of `in` with `factor`, which
  // has kRankGroup weights for each input.
  void (*shrink)(Rows<const float> in, size_t count, std::span<const Half> factor, Rows<float> out);

  using RowsKernel = void (*)(Rows<const float> in, size_t count, size_t width, Rows<float> out);
  RowsKernel add_rows, copy_rows;

  // Turns a block of scores into weights, zero from `visible` on, and rescales `mix`, the weighted
  // sum of earlier values, to match.
  void (*softmax_block)(float* scores, size_t visible, RunningSoftmax& state, std::span<float> mix);

  // `in` may be `out`.
  void (*rms_norm)(const float* in, const float* weight, float epsilon, std::span<float> out);
  void (*layer_norm)(const float* in, const float* weight, const float* bias, float epsilon,
                     std::span<float> out);

  // Turns each pair of neighbours. `cosines` repeats each value, and `sines` holds -s, s.
  void (*rotate)(std::span<float> x, const float* cosines, const float* sines);

  void (*add)(std::span<float> x, const float* other);
  void (*scale)(const float* in, float factor, std::span<float> out);
  void (*times_silu)(std::span<float> x, const float* gate);
  void (*gelu_tanh)(std::span<float> x);
  void (*gelu_erf)(std::span<float> x);
  void (*to_halves)(std::span<const float> in, Half* out);  // Saturates.
};

// Those of each instruction set that this process can use, from the best down.
std::span<const Kernels> UsableKernels();

}  // namespace joust::runtime::cpu
