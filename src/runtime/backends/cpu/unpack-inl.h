// Turns a group of weights into vectors. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_UNPACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_UNPACK_INL_H
#undef JOUST_ENGINE_CPU_UNPACK_INL_H
#else
#define JOUST_ENGINE_CPU_UNPACK_INL_H
#endif

#include "runtime/backends/cpu/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

// Where the zero of a group's digits lies.
enum class ZeroPoint : uint8_t { kAt8, kAt32, kOffset };

// A tile's width of one group. It is summed in parts, each with its own scale.
template <ZeroPoint kZeroPoint, size_t kPartCount>
struct UnpackedDigits {
  static constexpr ZeroPoint kZero = kZeroPoint;
  static constexpr size_t kParts = kPartCount;

  Tile<Bytes, kQuads> digits;
  Tile<Floats, kParts> scales;
  TileRow<Floats> offsets;  // With ZeroPoint::kOffset.
};

template <size_t kBits>
using UnpackedWithOffset =
    UnpackedDigits<ZeroPoint::kOffset, kBits == 4 ? 1 : kQuads / Dot::kMostQuads>;

// Shifts of whole shorts are cheaper, and a mask then removes what has crossed between bytes.
HWY_INLINE Bytes Shifted(Bytes bytes, int left) {
  const auto shorts = hn::BitCast(hn::ScalableTag<uint16_t>(), bytes);
  return hn::BitCast(
      kU8, left >= 0 ? hn::ShiftLeftSame(shorts, left) : hn::ShiftRightSame(shorts, -left));
}

template <size_t kBits>
HWY_INLINE void UnpackDigits(const Digits<kBits>& from, size_t output, size_t v,
                             Tile<Bytes, kQuads>& to) {
  const size_t at = output * kQuad;
  JOUST_UNROLL for (size_t quad = 0; quad < kQuads; ++quad) {
    const Bytes both = hn::Load(kU8, &from.planes[quad % 4][at]);
    to[quad][v] = hn::And(Shifted(both, quad < 4 ? 0 : -4), hn::Set(kU8, 15));
    if constexpr (kBits > 4) {
      const Bytes tops = hn::Load(kU8, &from.planes[from.TopPlane(quad)][at]);
      to[quad][v] = hn::OrAnd(to[quad][v], Shifted(tops, 4 - from.TopShift(quad)),
                              hn::Set(kU8, (1 << kBits) - 16));
    }
  }
}

// Each Unpack() fills vector `v` of its second argument from a block's outputs from `output` on.

template <typename Unpacked>
HWY_INLINE void SetScale(Unpacked& to, size_t v, Floats scale, Floats offset) {
  JOUST_UNROLL for (size_t part = 0; part < Unpacked::kParts; ++part) to.scales[part][v] = scale;
  to.offsets[v] = offset;
}

template <size_t kBits, typename Unpacked>
HWY_INLINE void Unpack(const CentredBlock<kBits>& block, size_t /*group*/, size_t output, size_t v,
                       Unpacked& to) {
  UnpackDigits(block.digits[0], output, v, to.digits);
  const Floats scale = LoadFloats(&block.scales[output]);
  SetScale(to, v, scale, hn::Mul(scale, hn::Set(kF32, -block.kZero)));
}

template <size_t kBits, typename Unpacked>
HWY_INLINE void Unpack(const OffsetBlock<kBits>& block, size_t /*group*/, size_t output, size_t v,
                       Unpacked& to) {
  UnpackDigits(block.digits[0], output, v, to.digits);
  SetScale(to, v, LoadFloats(&block.scales[output]), LoadFloats(&block.offsets[output]));
}

template <size_t kBits, typename Unpacked>
HWY_INLINE void Unpack(const KBlock<kBits>& block, size_t group, size_t output, size_t v,
                       Unpacked& to) {
  UnpackDigits(block.digits[group], output, v, to.digits);
  SetScale(
      to, v,
      hn::Mul(LoadFloats(&block.scales[output]), LoadFloats(&block.multipliers[group][output])),
      hn::Mul(hn::Neg(LoadFloats(&block.steps[output])), LoadFloats(&block.minima[group][output])));
}

template <typename Unpacked>
HWY_INLINE void Unpack(const Q6Block& block, size_t group, size_t output, size_t v, Unpacked& to) {
  UnpackDigits(block.digits[group], output, v, to.digits);
  JOUST_UNROLL for (size_t part = 0; part < 2; ++part) {
    to.scales[part][v] = hn::Mul(LoadFloats(&block.scales[output]),
                                 LoadFloats(&block.multipliers[2 * group + part][output]));
  }
}

// A ByteBlock's weights for one quad, without their scales.
template <ByteBlock Block>
HWY_INLINE Bytes SignedBytesOf(const Block& block, size_t group, size_t quad, size_t output) {
  if constexpr (std::is_same_v<Block, Q8Block>) {
    return hn::BitCast(kU8, hn::Load(kI8, &block.quads[quad][output * kQuad]));
  } else {
    const Bytes both = hn::Load(kU8, &block.digits[group].planes[quad % 4][output * kQuad]);
    return hn::TableLookupBytes(hn::BitCast(kU8, hn::LoadDup128(kI8, kIq4Values.data())),
                                hn::And(Shifted(both, quad < 4 ? 0 : -4), hn::Set(kU8, 15)));
  }
}

template <ByteBlock Block>
HWY_INLINE Floats ScalesOf(const Block& block, size_t group, size_t output) {
  const Floats scales = LoadFloats(&block.scales[output]);
  if constexpr (Block::kGroups == 1) {
    return scales;
  } else {
    return hn::Mul(scales, LoadFloats(&block.multipliers[group][output]));
  }
}

// What each kind of block is unpacked into. These are never called.
UnpackedDigits<ZeroPoint::kAt8, 1> UnpackedFormOf(const CentredBlock<4>&);
UnpackedWithOffset<5> UnpackedFormOf(const CentredBlock<5>&);
template <size_t kBits>
UnpackedWithOffset<kBits> UnpackedFormOf(const OffsetBlock<kBits>&);
template <size_t kBits>
UnpackedWithOffset<kBits> UnpackedFormOf(const KBlock<kBits>&);
UnpackedDigits<ZeroPoint::kAt32, 2> UnpackedFormOf(const Q6Block&);
UnpackedWithOffset<4> UnpackedFormOf(const ByteBlock auto&);  // Only for AMX.

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
