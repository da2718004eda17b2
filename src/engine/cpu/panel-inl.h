// Products with one panel of a matrix. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_PANEL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_PANEL_INL_H
#undef JOUST_ENGINE_CPU_PANEL_INL_H
#else
#define JOUST_ENGINE_CPU_PANEL_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "engine/cpu/kernels.h"

// The arrays of a tile live in registers only if every loop over them is unrolled.
#define JOUST_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace joust::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::CappedTag<float, kPanel> kF32;
inline constexpr hn::Repartition<int32_t, decltype(kF32)> kI32;
inline constexpr hn::Repartition<int16_t, decltype(kF32)> kI16;
inline constexpr hn::Repartition<int8_t, decltype(kF32)> kI8;
inline constexpr hn::Repartition<uint8_t, decltype(kF32)> kU8;
using Floats = hn::Vec<decltype(kF32)>;
using Ints = hn::Vec<decltype(kI32)>;
using Shorts = hn::Vec<decltype(kI16)>;
using Bytes = hn::Vec<decltype(kU8)>;

// A tile is some rows by kWidth vectors of outputs, with all its sums in registers.
inline constexpr size_t kLanes = hn::MaxLanes(kF32);
inline constexpr size_t kWidth = HWY_MIN(size_t{2}, kPanel / kLanes);
template <typename Vector, size_t kRows>
using Tile = std::array<std::array<Vector, kWidth>, kRows>;

HWY_INLINE Floats LoadFloats(const float* from) { return hn::LoadU(kF32, from); }
HWY_INLINE Floats LoadFloats(const Half* from) {
  return hn::PromoteTo(kF32, hn::LoadU(hn::Rebind<Half, decltype(kF32)>(), from));
}

// Makes the compiler finish a sum now. It would otherwise do all of a tile's multiplications first,
// and spill their results.
template <typename Vector>
HWY_INLINE void KeepInRegister([[maybe_unused]] Vector& sum) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128
  asm("" : "+v"(sum.raw));
#endif
}

// ---- Float weights

template <size_t kRows, typename T>
HWY_INLINE void FloatTile(Rows<const float> in, const T* panel, size_t depth, Rows<float> sums) {
  Tile<Floats, kRows> tile;
  JOUST_UNROLL for (size_t i = 0; i < kRows * kWidth; ++i) {
    tile[i / kWidth][i % kWidth] = LoadFloats(sums[i / kWidth] + i % kWidth * kLanes);
  }
  for (size_t k = 0; k < depth; ++k) {
    std::array<Floats, kWidth> weights;
    JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
      weights[v] = LoadFloats(panel + k * kPanel + v * kLanes);
    }
    JOUST_UNROLL for (size_t r = 0; r < kRows; ++r) {
      const Floats x = hn::Set(kF32, in[r][k]);
      JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
        tile[r][v] = hn::MulAdd(x, weights[v], tile[r][v]);
      }
    }
  }
  JOUST_UNROLL for (size_t i = 0; i < kRows * kWidth; ++i) {
    hn::StoreU(tile[i / kWidth][i % kWidth], kF32, sums[i / kWidth] + i % kWidth * kLanes);
  }
}

// Takes tiles of kRows while they fit, and leaves the rest to smaller ones.
template <typename T, size_t kRows = 6>
void MultiplyFloats(Rows<const float> in, size_t count, const T* panel, size_t depth,
                    Rows<float> sums) {
  for (; count >= kRows; count -= kRows, in.data = in[kRows], sums.data = sums[kRows]) {
    for (size_t first = 0; first < kPanel; first += kWidth * kLanes) {
      FloatTile<kRows>(in, panel + first, depth, {sums.data + first, sums.stride});
    }
  }
  if constexpr (kRows > 1) {
    if (count > 0) MultiplyFloats<T, kRows - 1>(in, count, panel, depth, sums);
  }
}

// ---- Quantized weights

// A block, unpacked into parts whose digits are small enough to be summed in 16 bits.
template <size_t kPartCount, size_t kQuadCount>
struct Parts {
  static constexpr size_t kParts = kPartCount;
  static constexpr size_t kPartQuads = kQuadCount;
  alignas(64) std::array<std::array<QuadBytes, kPartQuads>, kParts> digits;
  alignas(64) std::array<std::array<float, kPanel>, kParts> scales;
};

template <typename Block>
struct Unpacked;

HWY_INLINE Bytes LowNibbles(Bytes bytes) { return hn::And(bytes, hn::Set(kU8, 15)); }
HWY_INLINE Bytes HighNibbles(Bytes bytes) { return hn::ShiftRight<4>(bytes); }

// One part.
template <>
struct Unpacked<Q4Block> : Parts<1, kQuads> {
  static ByteGroup::Start StartOf(const ByteGroup& group, size_t /*part*/) { return group.less_8; }

  HWY_INLINE void Fill(const Q4Block& block, size_t output) {
    const size_t at = output * kQuad;
    JOUST_UNROLL for (size_t q = 0; q < 4; ++q) {
      const Bytes both = hn::LoadU(kU8, &block.nibbles[q][at]);
      hn::Store(LowNibbles(both), kU8, &digits[0][q][at]);
      hn::Store(HighNibbles(both), kU8, &digits[0][q + 4][at]);
    }
    hn::Store(LoadFloats(&block.scales[output]), kF32, &scales[0][output]);
  }
};

// One part, widened to 16 bits.
template <>
struct Unpacked<Q8Block> {
  static constexpr size_t kParts = 1;
  alignas(64) std::array<std::array<int16_t, kPanel * 2>, kPairs> pairs;
  alignas(64) std::array<float, kPanel> scales;

  HWY_INLINE void Fill(const Q8Block& block, size_t output) {
    JOUST_UNROLL for (size_t p = 0; p < kPairs; ++p) {
      const auto bytes =
          hn::LoadU(hn::Rebind<int8_t, decltype(kI16)>(), &block.pairs[p][2 * output]);
      hn::Store(hn::PromoteTo(kI16, bytes), kI16, &pairs[p][2 * output]);
    }
    hn::Store(LoadFloats(&block.scales[output]), kF32, &scales[output]);
  }
};

// A part for each half of the inputs.
template <>
struct Unpacked<Q6Block> : Parts<2, kQuads / 2> {
  static ByteGroup::Start StartOf(const ByteGroup& group, size_t part) {
    return group.less_32[part];
  }

  HWY_INLINE void Fill(const Q6Block& block, size_t output) {
    const size_t at = output * kQuad;
    JOUST_UNROLL for (size_t part = 0; part < kParts; ++part) {
      // Shifts of whole shorts are cheaper, and the mask removes what crosses between bytes.
      const Shorts tops = hn::BitCast(kI16, hn::LoadU(kU8, &block.tops[part][at]));
      const std::array moved{hn::ShiftLeft<4>(tops), hn::ShiftLeft<2>(tops), tops,
                             hn::ShiftRight<2>(tops)};
      JOUST_UNROLL for (size_t q = 0; q < kPartQuads; ++q) {
        const Bytes both = hn::LoadU(kU8, &block.nibbles[q][at]);
        const Bytes low = part == 0 ? LowNibbles(both) : HighNibbles(both);
        hn::Store(hn::OrAnd(low, hn::BitCast(kU8, moved[q]), hn::Set(kU8, 0x30)), kU8,
                  &digits[part][q][at]);
      }
      const auto multipliers =
          hn::LoadU(hn::Rebind<int8_t, decltype(kF32)>(), &block.multipliers[part][output]);
      hn::Store(hn::Mul(LoadFloats(&block.scales[output]),
                        hn::ConvertTo(kF32, hn::PromoteTo(kI32, multipliers))),
                kF32, &scales[part][output]);
    }
  }
};

// Four bytes in every lane.
template <typename D>
HWY_INLINE hn::Vec<D> Spread(D d, const void* bytes) {
  float word = 0;
  hwy::CopyBytes<sizeof(word)>(bytes, &word);
  return hn::BitCast(d, hn::Set(kF32, word));
}

HWY_INLINE void AddScaled(Ints dots, const float* weight_scales, float scale, float* sums) {
  const Floats both = hn::Mul(LoadFloats(weight_scales), hn::Set(kF32, scale));
  hn::StoreU(hn::MulAdd(hn::ConvertTo(kF32, dots), both, LoadFloats(sums)), kF32, sums);
}

template <size_t kRows, typename Weights>
HWY_INLINE void IntegerTile(const Weights& weights, size_t part, size_t output, const ByteGroup* in,
                            float* HWY_RESTRICT sums) {
  Tile<Shorts, kRows> tile;
  JOUST_UNROLL for (size_t i = 0; i < kRows * kWidth; ++i) {
    tile[i / kWidth][i % kWidth] = Spread(kI16, Weights::StartOf(in[i / kWidth], part).data());
  }
  JOUST_UNROLL for (size_t q = 0; q < Weights::kPartQuads; ++q) {
    std::array<Bytes, kWidth> digits;
    JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
      digits[v] = hn::Load(kU8, &weights.digits[part][q][(output + v * kLanes) * kQuad]);
    }
    JOUST_UNROLL for (size_t r = 0; r < kRows; ++r) {
      const auto x = Spread(kI8, &in[r].bytes[(part * Weights::kPartQuads + q) * kQuad]);
      JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
        tile[r][v] = hn::Add(tile[r][v], hn::SatWidenMulPairwiseAdd(kI16, digits[v], x));
        KeepInRegister(tile[r][v]);
      }
    }
  }
  JOUST_UNROLL for (size_t i = 0; i < kRows * kWidth; ++i) {
    const size_t r = i / kWidth;
    const size_t column = output + i % kWidth * kLanes;
    AddScaled(hn::WidenMulPairwiseAdd(kI32, tile[r][i % kWidth], hn::Set(kI16, 1)),
              &weights.scales[part][column], in[r].scale, sums + r * kPanel + column);
  }
}

template <size_t kRows>
HWY_INLINE void IntegerTile(const Unpacked<Q8Block>& weights, size_t /*part*/, size_t output,
                            const ShortGroup* in, float* HWY_RESTRICT sums) {
  Tile<Ints, kRows> tile;
  JOUST_UNROLL for (size_t p = 0; p < kPairs; ++p) {
    std::array<Shorts, kWidth> pairs;
    JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
      pairs[v] = hn::Load(kI16, &weights.pairs[p][(output + v * kLanes) * 2]);
    }
    JOUST_UNROLL for (size_t r = 0; r < kRows; ++r) {
      const Shorts x = Spread(kI16, &in[r].shorts[2 * p]);
      JOUST_UNROLL for (size_t v = 0; v < kWidth; ++v) {
        const Ints product = hn::WidenMulPairwiseAdd(kI32, pairs[v], x);
        tile[r][v] = p == 0 ? product : hn::Add(tile[r][v], product);
        KeepInRegister(tile[r][v]);
      }
    }
  }
  JOUST_UNROLL for (size_t i = 0; i < kRows * kWidth; ++i) {
    const size_t r = i / kWidth;
    const size_t column = output + i % kWidth * kLanes;
    AddScaled(tile[r][i % kWidth], &weights.scales[column], in[r].scale,
              sums + r * kPanel + column);
  }
}

template <size_t kRows, typename Weights, typename Group>
HWY_INLINE void IntegerRows(const Weights& weights, const Group* in, size_t count,
                            float* HWY_RESTRICT sums) {
  for (; count >= kRows; count -= kRows, in += kRows, sums += kRows * kPanel) {
    JOUST_UNROLL for (size_t part = 0; part < Weights::kParts; ++part) {
      // Else the compiler hoists all digits out of the loop, and spills them.
      HWY_FENCE;
      for (size_t output = 0; output < kPanel; output += kWidth * kLanes) {
        IntegerTile<kRows>(weights, part, output, in, sums);
      }
    }
  }
  if constexpr (kRows > 1) IntegerRows<kRows / 2>(weights, in, count, sums);
}

template <typename Block, typename Group>
HWY_NOINLINE void MultiplyBlocks(const Block* blocks, size_t groups, const Group* in, size_t count,
                                 float* HWY_RESTRICT sums) {
  // Decoding reads each weight once, from main memory, and must not wait for it.
  constexpr size_t kAhead = 2048;
  Unpacked<Block> weights;
  for (size_t group = 0; group < groups; ++group) {
    JOUST_UNROLL for (size_t line = 0; line < sizeof(Block); line += 64) {
      hwy::Prefetch(reinterpret_cast<const char*>(blocks + group) + kAhead + line);
    }
    JOUST_UNROLL for (size_t output = 0; output < kPanel; output += kLanes) {
      weights.Fill(blocks[group], output);
    }
    IntegerRows<4>(weights, in + group * count, count, sums);
  }
}

template <typename T>
HWY_INLINE void MultiplyIfStoredAs(const Matrix& matrix, size_t panel, const Activations& in,
                                   float* sums) {
  const auto* storage = std::get_if<std::vector<T>>(&matrix.storage());
  if (storage == nullptr) return;
  const T* first = &(*storage)[panel * (storage->size() / matrix.panels())];
  const size_t depth = matrix.inputs();
  if constexpr (hwy::IsFloat<T>() || hwy::IsSpecialFloat<T>()) {
    MultiplyFloats(in.floats, in.count, first, depth, {sums, kPanel});
  } else if constexpr (std::is_same_v<T, Q8Block>) {
    MultiplyBlocks(first, depth / kGroup, in.shorts, in.count, sums);
  } else {
    MultiplyBlocks(first, depth / kGroup, in.bytes, in.count, sums);
  }
}

inline void MultiplyPanel(const Matrix& matrix, size_t panel, const Activations& in, float* sums) {
  MultiplyIfStoredAs<float>(matrix, panel, in, sums);
  MultiplyIfStoredAs<Half>(matrix, panel, in, sums);
  MultiplyIfStoredAs<Q4Block>(matrix, panel, in, sums);
  MultiplyIfStoredAs<Q8Block>(matrix, panel, in, sums);
  MultiplyIfStoredAs<Q6Block>(matrix, panel, in, sums);
}

// ---- Activations

// The sums of the first two and of the last two bytes of four quads.
HWY_INLINE ByteGroup::Start LaneSums(const int8_t* bytes) {
  const hn::Full128<int16_t> shorts;
  const hn::Full128<uint32_t> words;
  auto sums = hn::SatWidenMulPairwiseAdd(shorts, hn::Set(hn::Full128<uint8_t>(), 1),
                                         hn::LoadU(hn::Full128<int8_t>(), bytes));
  sums = hn::Add(sums, hn::BitCast(shorts, hn::Reverse(words, hn::BitCast(words, sums))));
  sums = hn::Add(sums, hn::BitCast(shorts, hn::Reverse2(words, hn::BitCast(words, sums))));
  return {hn::ExtractLane(sums, 0), hn::ExtractLane(sums, 1)};
}

// Fills `out` so that its largest is the largest T, and returns the scale.
template <typename T>
HWY_INLINE float Round(const float* values, std::array<T, kGroup>& out) {
  const hn::Rebind<T, decltype(kF32)> narrow;
  Floats largest = hn::Zero(kF32);
  JOUST_UNROLL for (size_t i = 0; i < kGroup; i += kLanes) {
    largest = hn::Max(largest, hn::Abs(LoadFloats(values + i)));
  }
  const float scale = hn::ReduceMax(kF32, largest) / std::numeric_limits<T>::max();
  const Floats factor = hn::Set(kF32, scale > 1e-30F ? 1 / scale : 0);
  JOUST_UNROLL for (size_t i = 0; i < kGroup; i += kLanes) {
    hn::StoreU(hn::DemoteTo(narrow, hn::NearestInt(hn::Mul(LoadFloats(values + i), factor))),
               narrow, &out[i]);
  }
  return scale;
}

inline void ToShorts(std::span<const float> row, ShortGroup* groups, size_t stride) {
  for (size_t first = 0; first < row.size(); first += kGroup, groups += stride) {
    groups->scale = Round(&row[first], groups->shorts);
  }
}

inline void ToBytes(std::span<const float> row, ByteGroup* groups, size_t stride) {
  for (size_t first = 0; first < row.size(); first += kGroup, groups += stride) {
    groups->scale = Round(&row[first], groups->bytes);
    const auto front = LaneSums(groups->bytes.data());
    const auto back = LaneSums(groups->bytes.data() + kGroup / 2);
    JOUST_UNROLL for (size_t lane = 0; lane < 2; ++lane) {
      groups->less_8[lane] = static_cast<int16_t>(-8 * (front[lane] + back[lane]));
      groups->less_32[0][lane] = static_cast<int16_t>(-32 * front[lane]);
      groups->less_32[1][lane] = static_cast<int16_t>(-32 * back[lane]);
    }
  }
}

}  // namespace joust::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
