// Products with weights that take shorts. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_SHORT_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_SHORT_PRODUCT_INL_H
#undef JOUST_ENGINE_CPU_SHORT_PRODUCT_INL_H
#else
#define JOUST_ENGINE_CPU_SHORT_PRODUCT_INL_H
#endif

#include "runtime/backends/cpu/short-tile-inl.h"
#include "runtime/backends/cpu/unpack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

// A stretch is some groups of one panel, which stay in the first-level cache while they are used.
inline constexpr size_t kStretchGroups = 8;

// One panel's product, while it is summed.
struct alignas(kCacheLine) PanelProduct {
  PerOutput<float> factors;  // From a group's scale to its multiplier, in units of 1 / 128.
  PerOutput<int32_t> own_products{};
  const float* scales = nullptr;
  float* sums = nullptr;  // Until Finish(), they are integers in the place of the floats.

  HWY_INLINE void Start(const float* short_scales, float* panel_sums) {
    scales = short_scales;
    sums = panel_sums;
    for (size_t output = 0; output < kPanel; output += kLanes) {
      hn::Store(hn::Div(hn::Set(kF32, 128), LoadFloats(scales + output)), kF32, &factors[output]);
    }
  }

  HWY_INLINE Ints Load(size_t row, size_t output) const {
    return hn::BitCast(kI32, hn::Load(kF32, sums + row * kPanel + output));
  }
  HWY_INLINE void Store(Ints sum, size_t row, size_t output) const {
    hn::Store(hn::BitCast(kF32, sum), kF32, sums + row * kPanel + output);
  }

  template <bool kWinograd>
  HWY_INLINE void Finish(const Activations& in) const {
    for (size_t r = 0; r < in.count; ++r) {
      const ShortRow& row = in.short_rows[r];
      JOUST_UNROLL for (size_t output = 0; output < kPanel; output += kLanes) {
        const Ints own =
            hn::Add(hn::Load(kI32, &own_products[output]), hn::Set(kI32, row.own_products));
        const Ints sum = kWinograd ? hn::Sub(Load(r, output), own) : Load(r, output);
        const Floats scale = hn::Mul(LoadFloats(scales + output), hn::Set(kF32, row.scale));
        hn::Store(hn::Mul(hn::ConvertTo(kF32, sum), scale), kF32, sums + r * kPanel + output);
      }
    }
  }
};

// Each weight of a group becomes its byte times a multiplier, rounded to a short.
template <bool kWinograd, ByteBlock Block>
HWY_INLINE void Widen(const Block& block, size_t group, PanelProduct& product, ShortQuad* quads) {
  JOUST_UNROLL for (size_t output = 0; output < kPanel; output += kLanes) {
    const Floats exact =
        hn::Mul(ScalesOf(block, group, output), hn::Load(kF32, &product.factors[output]));
    const Shorts multipliers = hn::DupEven(hn::BitCast(kI16, hn::NearestInt(exact)));
    Ints own = hn::Load(kI32, &product.own_products[output]);
    JOUST_UNROLL for (size_t quad = 0; quad < kQuads; ++quad) {
      const Shorts bytes = hn::BitCast(kI16, SignedBytesOf(block, group, quad, output));
      const Shorts evens = hn::MulFixedPoint15(hn::ShiftLeft<8>(bytes), multipliers);
      const Shorts odds = hn::MulFixedPoint15(hn::And(bytes, hn::Set(kI16, -256)), multipliers);
      hn::Store(evens, kI16, &quads[quad].pairs[0][2 * output]);
      hn::Store(odds, kI16, &quads[quad].pairs[1][2 * output]);
      if (kWinograd && IsWinogradQuad(quad)) own = AddPairs(own, evens, odds);
    }
    hn::Store(own, kI32, &product.own_products[output]);
  }
}

struct Stretch {
  std::array<ShortQuad, kStretchGroups * kQuads> quads;
  size_t size = 0;
  size_t first_input = 0;
};

template <bool kWinograd, size_t kRows>
HWY_INLINE void ShortTile(const Stretch& stretch, Rows<const int16_t> in, size_t row, size_t output,
                          const PanelProduct& product, Prefetcher& prefetcher) {
  Tile<Ints, kRows> tile;
  ForEachSum<kRows>([&](size_t r, size_t v) HWY_ATTR {
    tile[r][v] =
        stretch.first_input == 0 ? hn::Zero(kI32) : product.Load(row + r, output + v * kLanes);
  });
  in = in.From(row).Right(stretch.first_input);
  const ShortQuad* const end = stretch.quads.data() + stretch.size;
  for (const ShortQuad* quad = stretch.quads.data(); quad < end;) {
    prefetcher.Step();
    JOUST_UNROLL for (size_t i = 0; i < kWinogradPeriod; ++i, ++quad, in = in.Right(kQuad)) {
      if (kWinograd && IsWinogradQuad(i)) {
        AddQuadAsWinograd(tile, in, *quad, output);
      } else {
        AddQuad(tile, in, *quad, output);
      }
    }
  }
  ForEachSum<kRows>([&](size_t r, size_t v)
                        HWY_ATTR { product.Store(tile[r][v], row + r, output + v * kLanes); });
}

inline constexpr size_t kShortTileRows = HWY_REGISTERS == 32 ? 8 : 4;

// Takes tiles of kRows while they fit, and leaves the rest to smaller ones.
template <bool kWinograd, size_t kRows = kShortTileRows>
HWY_NOINLINE HWY_FLATTEN void ShortRows(const Stretch& stretch, const Activations& in, size_t row,
                                        const PanelProduct& product, Prefetcher prefetcher) {
  for (; row + kRows <= in.count; row += kRows) {
    for (size_t output = 0; output < kPanel; output += kTileOutputs) {
      ShortTile<kWinograd, kRows>(stretch, in.shorts, row, output, product, prefetcher);
    }
  }
  if constexpr (kRows > 1) {
    if (row < in.count) ShortRows<kWinograd, kRows / 2>(stretch, in, row, product, prefetcher);
  }
}

// Adds the products with `blocks`, which begin at `first_input`, and fetches `upcoming` meanwhile.
template <bool kWinograd, ByteBlock Block>
HWY_INLINE void MultiplyStretch(std::span<const Block> blocks, size_t first_input,
                                std::span<const Block> upcoming, const Activations& in,
                                PanelProduct& product) {
  const size_t groups = blocks.size() * Block::kGroups;
  const size_t tiles = hwy::DivCeil(in.count, kShortTileRows) * (kPanel / kTileOutputs);
  Prefetcher prefetcher(upcoming.data(), upcoming.size_bytes(),
                        groups * (1 + tiles * kQuads / kWinogradPeriod));
  Stretch stretch;
  stretch.size = groups * kQuads;
  stretch.first_input = first_input;
  for (size_t g = 0; g < groups; ++g) {
    prefetcher.Step();
    Widen<kWinograd>(blocks[g / Block::kGroups], g % Block::kGroups, product,
                     &stretch.quads[g * kQuads]);
  }
  ShortRows<kWinograd>(stretch, in, 0, product, prefetcher);
}

// With few rows, memory is the limit, so the weights are read in their own order. With many, the
// activations of one stretch stay in the cache while all panels pass. `stored` counts the panels
// from the first to the matrix's end, so that the next task's can be fetched too.
template <bool kWinograd, ByteBlock Block>
HWY_NOINLINE void MultiplyPanels(Rows<const Block> panels, size_t stored, const Activations& in,
                                 std::span<PanelProduct> products) {
  constexpr size_t kFewRows = 32;
  const size_t count = products.size();
  const size_t stretches = hwy::DivCeil(panels.stride * Block::kGroups, kStretchGroups);
  const size_t depth = hwy::DivCeil(panels.stride, stretches);
  const auto panel_and_block = [&](size_t turn) {
    return in.count <= kFewRows ? std::pair(turn / stretches, turn % stretches * depth)
                                : std::pair(turn % count, turn / count * depth);
  };
  const auto blocks_of = [&](size_t turn) {
    const auto [panel, first] = panel_and_block(turn);
    if (panel >= stored || first >= panels.stride) return std::span<const Block>();
    return std::span(panels[panel] + first, std::min(depth, panels.stride - first));
  };
  for (size_t turn = 0; turn < stretches * count; ++turn) {
    const auto [panel, first] = panel_and_block(turn);
    MultiplyStretch<kWinograd>(blocks_of(turn), first * Block::kGroups * kGroup,
                               blocks_of(turn + 1), in, products[panel]);
  }
}

template <bool kWinograd>
void MultiplyShorts(const Matrix& matrix, PanelRange panels, const Activations& in,
                    Rows<float> sums) {
  std::array<PanelProduct, kMostPanels> storage;
  const std::span products(storage.data(), panels.count);
  for (size_t i = 0; i < panels.count; ++i) {
    products[i].Start(&matrix.short_scales()[(panels.first + i) * kPanel], sums[i]);
  }
  const size_t depth = matrix.blocks_per_panel();
  const auto multiply = [&]<typename Block>(const std::vector<Block>& blocks) HWY_ATTR {
    if constexpr (ByteBlock<Block>) {
      MultiplyPanels<kWinograd, Block>({&blocks[panels.first * depth], depth},
                                       matrix.panels() - panels.first, in, products);
    }
  };
  std::visit(multiply, matrix.storage());
  for (const PanelProduct& product : products) product.Finish<kWinograd>(in);
}

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
