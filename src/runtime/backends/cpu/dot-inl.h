// Sums of digits times bytes, four at a time. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_DOT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_DOT_INL_H
#undef JOUST_ENGINE_CPU_DOT_INL_H
#else
#define JOUST_ENGINE_CPU_DOT_INL_H
#endif

#include <bit>

#include "runtime/backends/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX3_DL || HWY_TARGET == HWY_NEON_BF16

// With VNNI or Arm's dot product, a sum takes a quad in one instruction.
//
// It starts from the bits of kBias, a float in which one unit of the last place is 1. The finished
// sum is then the float kBias + dot, and one fused multiply-add both converts and scales it. That
// is exact before its rounding, since a scale has few enough digits to be multiplied by kBias.
struct Dot {
  using Sum = Ints;
  static constexpr size_t kMostQuads = kQuads;  // Of 5-bit digits, in one sum.
  static constexpr float kBias = 3 << 22;
  static constexpr int32_t kPlainStart = std::bit_cast<int32_t>(kBias);

  // `lanes` are the sums of the first two and of the last two bytes of the quads.
  static int32_t Start(int zero, std::array<int16_t, 2> lanes) {
    return kPlainStart - zero * (lanes[0] + lanes[1]);
  }

  static HWY_INLINE Sum Add(Sum sum, Bytes digits, hn::Vec<decltype(kI8)> bytes) {
#if HWY_ARCH_ARM
    return hn::SumOfMulQuadAccumulate(kI32, hn::BitCast(kI8, digits), bytes, sum);
#else
    return hn::SumOfMulQuadAccumulate(kI32, digits, bytes, sum);
#endif
  }

  static HWY_INLINE Floats AddScaled(Floats total, Sum sum, Floats of_weights, Floats of_bytes) {
    const Floats bias = hn::Mul(of_weights, hn::Set(kF32, -kBias));
    return hn::MulAdd(hn::MulAdd(hn::BitCast(kF32, sum), of_weights, bias), of_bytes, total);
  }
};

#else

// Elsewhere a sum is two 16-bit lanes, one for the first two inputs of every quad and one for the
// last two. It may wrap on the way, but the signed product that it ends in fits.
struct Dot {
  using Sum = Shorts;
  static constexpr size_t kMostQuads = kQuads / 2;
  static constexpr int32_t kPlainStart = 0;

  static int32_t Start(int zero, std::array<int16_t, 2> lanes) {
    for (int16_t& lane : lanes) lane = static_cast<int16_t>(-zero * lane);
    return std::bit_cast<int32_t>(lanes);
  }

  static HWY_INLINE Sum Add(Sum sum, Bytes digits, hn::Vec<decltype(kI8)> bytes) {
    return hn::Add(sum, hn::SatWidenMulPairwiseAdd(kI16, digits, bytes));
  }

  static HWY_INLINE Floats AddScaled(Floats total, Sum sum, Floats of_weights, Floats of_bytes) {
    const Floats dot = hn::ConvertTo(kF32, hn::WidenMulPairwiseAdd(kI32, sum, hn::Set(kI16, 1)));
    return hn::MulAdd(dot, hn::Mul(of_weights, of_bytes), total);
  }
};

#endif

// Adds the products of each lane's two shorts.
HWY_INLINE Ints AddPairs(Ints sum, Shorts a, Shorts b) {
#if HWY_TARGET == HWY_AVX3_DL
  Ints unused = hn::Zero(kI32);
  return hn::ReorderWidenMulAccumulate(kI32, a, b, sum, unused);  // VNNI reorders nothing.
#else
  return hn::Add(sum, hn::WidenMulPairwiseAdd(kI32, a, b));
#endif
}

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
