// Products of digits and bytes. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_INTEGER_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_INTEGER_PRODUCT_INL_H
#undef JOUST_ENGINE_CPU_INTEGER_PRODUCT_INL_H
#else
#define JOUST_ENGINE_CPU_INTEGER_PRODUCT_INL_H
#endif

#include "runtime/backends/cpu/unpack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

template <ZeroPoint kZero>
HWY_INLINE Dot::Sum StartOf(const ByteGroup& in, size_t part) {
  const hn::DFromV<Dot::Sum> d;
  if constexpr (kZero == ZeroPoint::kOffset) return hn::BitCast(d, hn::Set(kI32, Dot::kPlainStart));
  return Spread(d, kZero == ZeroPoint::kAt8 ? &in.less_8 : &in.less_32[part]);
}

// Adds one group's products to kRows rows of `sums`, which are a panel wide.
template <size_t kRows, ZeroPoint kZero, size_t kParts>
HWY_INLINE void IntegerTile(const UnpackedDigits<kZero, kParts>& weights, const ByteGroup* in,
                            float* HWY_RESTRICT sums) {
  constexpr size_t kPartQuads = kQuads / kParts;
  JOUST_UNROLL for (size_t part = 0; part < kParts; ++part) {
    Tile<Dot::Sum, kRows> tile;
    JOUST_UNROLL for (size_t r = 0; r < kRows; ++r) {
      tile[r][0] = tile[r][1] = StartOf<kZero>(in[r], part);
    }
    JOUST_UNROLL for (size_t quad = part * kPartQuads; quad < (part + 1) * kPartQuads; ++quad) {
      JOUST_UNROLL for (size_t r = 0; r < kRows; ++r) {
        const auto x = Spread(kI8, &in[r].bytes[quad * kQuad]);
        JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
          tile[r][v] = Dot::Add(tile[r][v], weights.digits[quad][v], x);
          KeepInRegister(tile[r][v]);
        }
      }
    }
    JOUST_UNROLL for (size_t r = 0; r < kRows; ++r) {
      Floats scale = hn::Set(kF32, in[r].scale);
      KeepInRegister(scale);
      JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
        float* at = sums + r * kPanel + v * kLanes;
        Floats sum = Dot::AddScaled(hn::Load(kF32, at), tile[r][v], weights.scales[part][v], scale);
        if (kZero == ZeroPoint::kOffset && part == 0) {
          sum = hn::MulAdd(weights.offsets[v], hn::Set(kF32, in[r].total), sum);
        }
        hn::Store(sum, kF32, at);
      }
    }
  }
}

// Whether a group's vectors fit in registers beside a tile.
template <typename Unpacked>
inline constexpr bool kFitsInRegisters =
    HWY_REGISTERS == 32 && sizeof(Unpacked) <= size_t{22} * HWY_MAX_BYTES;

template <size_t kRows, typename Unpacked>
HWY_INLINE void IntegerRows(const Unpacked& weights, const ByteGroup* in, size_t count,
                            float* HWY_RESTRICT sums) {
  for (; count >= kRows; count -= kRows, in += kRows, sums += kRows * kPanel) {
    // Else the compiler would try to keep them there, and spill them badly.
    if constexpr (!kFitsInRegisters<Unpacked>) asm("" : : "r"(&weights) : "memory");
    IntegerTile<kRows>(weights, in, sums);
  }
  if constexpr (kRows > 1) IntegerRows<kRows / 2>(weights, in, count, sums);
}

// Each group is unpacked once, and meets all rows. `sums` is count by kPanel, and aligned.
template <typename Block>
HWY_NOINLINE void MultiplyBlocks(std::span<const Block> panel, const ByteGroup* in, size_t count,
                                 float* HWY_RESTRICT sums) {
  using Unpacked = decltype(UnpackedFormOf(panel[0]));
  constexpr size_t kGroupBytes = sizeof(Block) / Block::kGroups;
  constexpr size_t kRows = HWY_REGISTERS == 32 && !kFitsInRegisters<Unpacked> ? 8 : 4;
  for (const Block& block : panel) {
    for (size_t group = 0; group < Block::kGroups; ++group, in += count) {
      JOUST_UNROLL for (size_t line = 0; line < kGroupBytes; line += kCacheLine) {
        Fetch(&block, kFetchAhead + group * kGroupBytes + line);
      }
      for (size_t output = 0; output < kPanel; output += kTileOutputs) {
        Unpacked weights;
        JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
          Unpack(block, group, output + v * kLanes, v, weights);
        }
        IntegerRows<kRows>(weights, in, count, sums + output);
      }
    }
  }
}

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
