// Exact sums of products of shorts. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_SHORT_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_SHORT_TILE_INL_H
#undef JOUST_ENGINE_CPU_SHORT_TILE_INL_H
#else
#define JOUST_ENGINE_CPU_SHORT_TILE_INL_H
#endif

#include "runtime/backends/cpu/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

// Winograd (1968) gets two products from one multiplication and two additions:
//
//   x0 * w0 + x1 * w1 = (x0 + w1) * (x1 + w0) - x0 * x1 - w0 * w1
//
// Each of the last two terms, the own products, needs only one side, so they cost next to nothing.
// Sums are integers, so the result is the same. Some quads are still multiplied in the plain way,
// which keeps the adders and the multipliers equally busy.
inline constexpr bool kWinogradCanPay = HWY_TARGET == HWY_AVX3_DL || HWY_TARGET == HWY_AVX2;
inline constexpr size_t kWinogradPeriod = 4;  // Quads.
constexpr bool IsWinogradQuad(size_t quad) {
  return quad % kWinogradPeriod < (HWY_TARGET == HWY_AVX3_DL ? 3 : 4);
}

// Of whole groups of activations, in the order that products take them.
HWY_INLINE int32_t OwnProducts(std::span<const int16_t> row) {
  static constexpr auto kCounted = [] {
    std::array<int32_t, kPairs> mask{};
    for (size_t quad = 0; quad < kQuads; ++quad) mask[2 * quad] = IsWinogradQuad(quad) ? -1 : 0;
    return mask;
  }();
  Ints sum = hn::Zero(kI32);
  for (size_t i = 0; kWinogradCanPay && i < row.size(); i += 2 * kLanes) {
    const Shorts pairs = hn::LoadU(kI16, &row[i]);
    const Ints partners = hn::And(hn::Reverse2(kI32, hn::BitCast(kI32, pairs)),
                                  hn::LoadU(kI32, &kCounted[i % kGroup / 2]));
    sum = hn::Add(sum, hn::WidenMulPairwiseAdd(kI32, pairs, hn::BitCast(kI16, partners)));
  }
  return hn::ReduceSum(kI32, sum);
}

HWY_INLINE TileRow<Shorts> LoadPair(const ShortQuad& quad, size_t pair, size_t output) {
  TileRow<Shorts> vectors;
  JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
    vectors[v] = hn::Load(kI16, &quad.pairs[pair][2 * (output + v * kLanes)]);
  }
  return vectors;
}

// These add the products of `quad` with the first four shorts of each row.

template <size_t kRows>
HWY_INLINE void AddQuad(Tile<Ints, kRows>& tile, Rows<const int16_t> in, const ShortQuad& quad,
                        size_t output) {
  JOUST_UNROLL for (size_t pair = 0; pair < 2; ++pair) {
    const TileRow<Shorts> weights = LoadPair(quad, pair, output);
    JOUST_UNROLL for (size_t r = 0; r < kRows; ++r) {
      const Shorts x = Spread(kI16, in[r] + 2 * pair);
      JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
        tile[r][v] = AddPairs(tile[r][v], weights[v], x);
        KeepInRegister(tile[r][v]);
      }
    }
  }
}

template <size_t kRows>
HWY_INLINE void AddQuadAsWinograd(Tile<Ints, kRows>& tile, Rows<const int16_t> in,
                                  const ShortQuad& quad, size_t output) {
  const TileRow<Shorts> evens = LoadPair(quad, 0, output);
  const TileRow<Shorts> odds = LoadPair(quad, 1, output);
  JOUST_UNROLL for (size_t r = 0; r < kRows; ++r) {
    const Shorts x_evens = Spread(kI16, in[r]);
    const Shorts x_odds = Spread(kI16, in[r] + 2);
    JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
      tile[r][v] = AddPairs(tile[r][v], hn::Add(x_evens, odds[v]), hn::Add(x_odds, evens[v]));
      KeepInRegister(tile[r][v]);
    }
  }
}

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
