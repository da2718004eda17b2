// The vector kernels, compiled once for each instruction set. All are single-threaded, and none
// lets one row's result depend on the other rows of its call.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <numeric>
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
  Rows Right(size_t columns) const { return {data + columns, stride}; }
  operator Rows<const T>() const { return {data, stride}; }
};

// Rows of activations, in the form that a matrix takes. Where they come in groups, group g of
// row r is at g * count + r.
struct Activations {
  size_t count = 0;
  Rows<const float> floats;
  const ByteGroup* bytes = nullptr;
  Rows<const int16_t> shorts;  // Each quad's even inputs come before its odd ones.
  const ShortRow* short_rows = nullptr;
  const Bf16Group* bf16 = nullptr;
};

// In whole blocks.
struct InputRange {
  size_t first = 0;
  size_t count = 0;
};

using HalfPanel = std::span<const FloatBlock<Half>>;

struct PanelRange {
  size_t first = 0;
  size_t count = 0;
};
inline constexpr size_t kMostPanels = 8;  // In one such range.

// So many of a LoRA's ranks are computed together.
inline constexpr size_t kRankGroup = 16;

// One query's softmax over the blocks that it has seen so far.
struct RunningSoftmax {
  float max = -std::numeric_limits<float>::infinity();
  std::array<float, 16> sums{};  // Lane by lane, as a sum across lanes is slow.

  float Sum() const { return std::reduce(sums.begin(), sums.end()); }
};

// One head of one block of the attention cache. A panel of keys spans 32 tokens, and one of values
// 32 dimensions.
struct CachedHead {
  Rows<const ShortQuad> keys;
  Rows<const ShortQuad> values;
  size_t value_panels = 0;
  const TokenScales* scales = nullptr;
};

struct QueryState {
  RunningSoftmax softmax;
  float scale = 0;  // Of its shorts, with the factor that all scores get.
  // It sees the tokens of the current block from `first` up to `end`, and at least one.
  int32_t first = 0;
  int32_t end = 0;
};

struct Queries {
  size_t count = 0;
  Rows<const int16_t> shorts;  // Padded with zeros to whole quads.
  QueryState* states = nullptr;
  Rows<float> mixes;  // The weighted sums of values so far, in whole panels.

  Queries From(size_t first) const {
    return {count - first, shorts.From(first), states + first, mixes.From(first)};
  }
};

struct AmxKernels;

struct Kernels {
  const char* instruction_set;
  const AmxKernels* amx = nullptr;  // Used in place of the others, where they apply.

  // Writes a group for each 32 values, `stride` groups apart.
  void (*to_bytes)(std::span<const float> row, ByteGroup* groups, size_t stride);
  // Rounds whole groups of activations for a product with weights.
  ShortRow (*to_shorts)(std::span<const float> row, int16_t* shorts);
  // Rounds a query, a key or a value of any size, in its own order. Returns the scale.
  float (*round_head)(std::span<const float> head, int16_t* shorts);

  // Adds the products with some inputs of a panel to `sums`, which is in.count by kPanel, and
  // starts a cache line. For matrices that take floats or bytes.
  void (*multiply_panel)(const Matrix& matrix, size_t panel, InputRange inputs,
                         const Activations& in, float* sums);

  // For matrices that take shorts. It replaces `sums`, which has in.count by kPanel for each panel.
  // The two give the same bits. Winograd's way trades multiplications for additions, which pays
  // where a processor has adders to spare.
  using ShortsKernel = void (*)(const Matrix& matrix, PanelRange panels, const Activations& in,
                                Rows<float> sums);
  ShortsKernel multiply_shorts, multiply_shorts_as_winograd;
  bool has_spare_adders = false;

  // These add the product of `count` rows of `in` and `panel` to kPanel columns of `sums`.
  // Meanwhile they fetch as many blocks from `upcoming` into the cache.
  template <typename T>
  using FloatsKernel = void (*)(Rows<const float> in, size_t count,
                                std::span<const FloatBlock<T>> panel, const void* upcoming,
                                Rows<float> sums);
  FloatsKernel<Half> add_half_product;
  FloatsKernel<float> add_float_product;

  // Writes kRankGroup columns of `out`: the products of `count` rows of `in` with `factor`, which
  // has kRankGroup weights for each input.
  void (*shrink)(Rows<const float> in, size_t count, std::span<const Half> factor, Rows<float> out);

  using RowsKernel = void (*)(Rows<const float> in, size_t count, size_t width, Rows<float> out);
  RowsKernel add_rows, copy_rows;

  // Takes some queries through one block, while it fetches the `upcoming` one into the cache.
  void (*attend)(const Queries& queries, const CachedHead& block, const CachedHead& upcoming);

  // `in` may be `out`.
  void (*rms_norm)(const float* in, const float* weight, float epsilon, std::span<float> out);
  void (*layer_norm)(const float* in, const float* weight, const float* bias, float epsilon,
                     std::span<float> out);

  // Turns each pair of neighbours. `cosines` repeats each value, and `sines` holds -s, s.
  void (*rotate)(std::span<float> x, const float* cosines, const float* sines);

  void (*add)(std::span<float> x, const float* other);
  void (*add_scaled)(std::span<float> x, const float* other, float factor);
  void (*scale)(const float* in, float factor, std::span<float> out);
  void (*times_silu)(std::span<float> x, const float* gate);
  void (*times_gelu_tanh)(std::span<float> x, const float* gate);
  void (*soft_cap)(std::span<float> x, float cap);  // cap * tanh(x / cap)
  void (*gelu_tanh)(std::span<float> x);
  void (*gelu_erf)(std::span<float> x);
};

// Those of each instruction set that this process can use, from the best down.
std::span<const Kernels> UsableKernels();

}  // namespace joust::runtime::cpu
