// Products with weights that are floats. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_FLOAT_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_FLOAT_PRODUCT_INL_H
#undef JOUST_ENGINE_CPU_FLOAT_PRODUCT_INL_H
#else
#define JOUST_ENGINE_CPU_FLOAT_PRODUCT_INL_H
#endif

#include "runtime/backends/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

template <size_t kRows, typename T>
HWY_INLINE void FloatTile(Rows<const float> in, std::span<const FloatBlock<T>> panel, size_t output,
                          const void* upcoming, Rows<float> sums) {
  Tile<Floats, kRows> tile;
  JOUST_UNROLL for (size_t i = 0; i < kRows * kWidth; ++i) {
    tile[i / kWidth][i % kWidth] = LoadFloats(sums[i / kWidth] + output + i % kWidth * kLanes);
  }
  for (size_t k = 0; k < panel.size(); ++k) {
    Fetch(upcoming, k * sizeof(FloatBlock<T>) + output * sizeof(T));
    TileRow<Floats> weights;
    JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
      weights[v] = LoadFloats(&panel[k].weights[output + v * kLanes]);
    }
    JOUST_UNROLL for (size_t r = 0; r < kRows; ++r) {
      const Floats x = hn::Set(kF32, in[r][k]);
      JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
        tile[r][v] = hn::MulAdd(x, weights[v], tile[r][v]);
      }
    }
  }
  JOUST_UNROLL for (size_t i = 0; i < kRows * kWidth; ++i) {
    hn::StoreU(tile[i / kWidth][i % kWidth], kF32, sums[i / kWidth] + output + i % kWidth * kLanes);
  }
}

// Takes tiles of kRows while they fit, and leaves the rest to smaller ones.
template <typename T, size_t kRows = HWY_REGISTERS == 32 ? 12 : 6>
void MultiplyFloats(Rows<const float> in, size_t count, std::span<const FloatBlock<T>> panel,
                    const void* upcoming, Rows<float> sums) {
  for (; count >= kRows; count -= kRows, in.data = in[kRows], sums.data = sums[kRows]) {
    for (size_t output = 0; output < kPanel; output += kTileOutputs) {
      FloatTile<kRows>(in, panel, output, upcoming, sums);
    }
  }
  if constexpr (kRows > 1) {
    constexpr size_t kFewer = kRows > 4 ? 2 * kRows / 3 : kRows - 1;
    if (count > 0) MultiplyFloats<T, kFewer>(in, count, panel, upcoming, sums);
  }
}

template <size_t kRows>
HWY_INLINE void ShrinkTile(Rows<const float> in, std::span<const Half> factor, Rows<float> out) {
  constexpr size_t kVectors = kRankGroup / kLanes;
  VectorArray<Floats, kRows * kVectors> sums;
  JOUST_UNROLL for (size_t i = 0; i < kRows * kVectors; ++i) sums[i] = hn::Zero(kF32);
  for (size_t k = 0; k < factor.size() / kRankGroup; ++k) {
    Fetch(&factor[k * kRankGroup], kFetchAhead);
    JOUST_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      const Floats weights = LoadFloats(&factor[k * kRankGroup + v * kLanes]);
      JOUST_UNROLL for (size_t r = 0; r < kRows; ++r) {
        sums[r * kVectors + v] =
            hn::MulAdd(hn::Set(kF32, in[r][k]), weights, sums[r * kVectors + v]);
      }
    }
  }
  JOUST_UNROLL for (size_t i = 0; i < kRows * kVectors; ++i) {
    hn::StoreU(sums[i], kF32, out[i / kVectors] + i % kVectors * kLanes);
  }
}

// Eight sums at once keep the multipliers busy.
template <size_t kRows = 8 * kLanes / kRankGroup>
void Shrink(Rows<const float> in, size_t count, std::span<const Half> factor, Rows<float> out) {
  for (; count >= kRows; count -= kRows, in.data = in[kRows], out.data = out[kRows]) {
    ShrinkTile<kRows>(in, factor, out);
  }
  if constexpr (kRows > 1) {
    if (count > 0) Shrink<kRows / 2>(in, count, factor, out);
  }
}

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
