// Attention to one block of the cache, in shorts. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_ATTENTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_ATTENTION_INL_H
#undef JOUST_ENGINE_CPU_ATTENTION_INL_H
#else
#define JOUST_ENGINE_CPU_ATTENTION_INL_H
#endif

#include <utility>

#include "runtime/backends/cpu/elementwise-inl.h"
#include "runtime/backends/cpu/short-tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

// A query's weights in a block add up to this, so their sum with any values fits in 32 bits.
inline constexpr float kBlockWeight = 32'767;

// Multiplies kRows rows by the first `quads` of a panel, and calls take(row, output, sums).
template <size_t kRows, typename Take>
HWY_INLINE void MultiplyCached(Rows<const int16_t> rows, const ShortQuad* panel, size_t quads,
                               Prefetcher& prefetcher, const Take& take) {
  for (size_t output = 0; output < kPanel; output += kTileOutputs) {
    Tile<Ints, kRows> tile;
    ForEachSum<kRows>([&](size_t r, size_t v) HWY_ATTR { tile[r][v] = hn::Zero(kI32); });
    for (size_t quad = 0; quad < quads; ++quad) {
      if (quad % 4 == 0) prefetcher.Step();
      AddQuad(tile, rows.Right(quad * kQuad), panel[quad], output);
    }
    ForEachSum<kRows>([&](size_t r, size_t v)
                          HWY_ATTR { take(r, output + v * kLanes, tile[r][v]); });
  }
}

// One step of a query's softmax. It turns products with keys into weights for values, which include
// the values' scales, and returns the scale of the weights. The tokens that the query does not see
// may hold anything.
template <bool kSeesAll>
HWY_INLINE float Weigh(const int32_t* products, const TokenScales& scales, QueryState& query,
                       std::span<float> mix, int16_t* weights) {
  constexpr size_t kVectors = kBlockTokens / kLanes;
  const auto if_seen = [&](size_t v, Floats seen, float hidden) HWY_ATTR {
    if constexpr (kSeesAll) return seen;
    const Ints tokens = hn::Iota(kI32, v * kLanes);
    const auto mask = hn::AndNot(hn::Lt(tokens, hn::Set(kI32, query.first)),
                                 hn::Lt(tokens, hn::Set(kI32, query.end)));
    return hn::IfThenElse(hn::RebindMask(kF32, mask), seen, All(hidden));
  };
  VectorArray<Floats, kVectors> x;
  Floats largest = All(query.softmax.max);
  JOUST_UNROLL for (size_t v = 0; v < kVectors; ++v) {
    const Floats scale = hn::Mul(hn::Load(kF32, &scales.keys[v * kLanes]), All(query.scale));
    x[v] = if_seen(v, hn::Mul(hn::ConvertTo(kF32, hn::Load(kI32, products + v * kLanes)), scale),
                   -std::numeric_limits<float>::infinity());
    largest = hn::Max(largest, x[v]);
  }
  const Floats max = RaiseMax(largest, query.softmax, mix);
  Floats sums = LoadFloats(query.softmax.sums.data());
  Floats total = hn::Zero(kF32);
  JOUST_UNROLL for (size_t v = 0; v < kVectors; ++v) {
    const Floats weight = Exp(hn::Sub(x[v], max));
    sums = hn::Add(sums, weight);
    x[v] = hn::Mul(weight, if_seen(v, hn::Load(kF32, &scales.values[v * kLanes]), 0));
    total = hn::Add(total, x[v]);
  }
  hn::StoreU(sums, kF32, query.softmax.sums.data());
  const float scale = hn::ReduceSum(kF32, total) * (1 / kBlockWeight) + 1e-37F;
  const Floats factor = All(1 / scale);
  JOUST_UNROLL for (size_t v = 0; v < kVectors; v += 2) {
    hn::Store(hn::OrderedDemote2To(kI16, hn::NearestInt(hn::Mul(x[v], factor)),
                                   hn::NearestInt(hn::Mul(x[v + 1], factor))),
              kI16, weights + v * kLanes);
  }
  return scale;
}

// One tile's way through a block.
struct alignas(kCacheLine) AttentionTile {
  static constexpr size_t kMostQueries = HWY_REGISTERS == 32 ? 12 : 6;

  std::array<std::array<int32_t, kBlockTokens>, kMostQueries> products;
  std::array<std::array<int16_t, kBlockTokens>, kMostQueries> weights;
  std::array<float, kMostQueries> weight_scales;
};

HWY_NOINLINE HWY_FLATTEN inline void WeighAll(const Queries& queries, size_t count,
                                              const TokenScales& scales, AttentionTile& tile) {
  for (size_t r = 0; r < count; ++r) {
    QueryState& query = queries.states[r];
    const std::span mix(queries.mixes[r], queries.mixes.stride);
    const int32_t* products = tile.products[r].data();
    int16_t* weights = tile.weights[r].data();
    tile.weight_scales[r] = std::cmp_equal(query.end - query.first, kBlockTokens)
                                ? Weigh<true>(products, scales, query, mix, weights)
                                : Weigh<false>(products, scales, query, mix, weights);
  }
}

template <size_t kRows = AttentionTile::kMostQueries>
HWY_NOINLINE HWY_FLATTEN void AttendTiles(Queries queries, const CachedHead& block,
                                          Prefetcher prefetcher) {
  AttentionTile tile;
  for (; queries.count >= kRows; queries = queries.From(kRows)) {
    size_t tokens = 0;
    for (size_t r = 0; r < kRows; ++r) tokens = std::max<size_t>(tokens, queries.states[r].end);
    for (size_t panel = 0; panel * kPanel < tokens; ++panel) {
      MultiplyCached<kRows>(queries.shorts, block.keys[panel], block.keys.stride, prefetcher,
                            [&](size_t r, size_t token, Ints sums) HWY_ATTR {
                              hn::Store(sums, kI32, &tile.products[r][panel * kPanel + token]);
                            });
    }
    WeighAll(queries, kRows, *block.scales, tile);
    for (size_t panel = 0; panel < block.value_panels; ++panel) {
      MultiplyCached<kRows>(
          {tile.weights[0].data(), kBlockTokens}, block.values[panel], hwy::DivCeil(tokens, kQuad),
          prefetcher, [&](size_t r, size_t dimension, Ints sums) HWY_ATTR {
            float* mix = queries.mixes[r] + panel * kPanel + dimension;
            hn::StoreU(
                hn::MulAdd(hn::ConvertTo(kF32, sums), All(tile.weight_scales[r]), LoadFloats(mix)),
                kF32, mix);
          });
    }
  }
  if constexpr (kRows > 1) {
    constexpr size_t kFewer = kRows > 4 ? 2 * kRows / 3 : kRows - 1;
    if (queries.count > 0) AttendTiles<kFewer>(queries, block, prefetcher);
  }
}

inline void AttendBlock(const Queries& queries, const CachedHead& block,
                        const CachedHead& upcoming) {
  for (size_t line = 0; line < sizeof(TokenScales); line += kCacheLine)
    Fetch(upcoming.scales, line);
  // A head's values follow its keys.
  const size_t quads = upcoming.values[upcoming.value_panels] - upcoming.keys.data;
  const size_t tiles = hwy::DivCeil(queries.count, AttentionTile::kMostQueries);
  AttendTiles(queries, block,
              Prefetcher(upcoming.keys.data, quads * sizeof(ShortQuad),
                         tiles * hwy::DivCeil(quads, 4) * (kPanel / kTileOutputs)));
}

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
