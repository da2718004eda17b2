// Rounds activations to integers. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_ROUNDING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_ROUNDING_INL_H
#undef JOUST_ENGINE_CPU_ROUNDING_INL_H
#else
#define JOUST_ENGINE_CPU_ROUNDING_INL_H
#endif

#include "runtime/backends/cpu/short-tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

// The sums of the first two and of the last two bytes of four quads.
HWY_INLINE std::array<int16_t, 2> LaneSums(const int8_t* bytes) {
  const hn::Full128<int16_t> shorts;
  const hn::Full128<uint32_t> words;
  auto sums = hn::SatWidenMulPairwiseAdd(shorts, hn::Set(hn::Full128<uint8_t>(), 1),
                                         hn::LoadU(hn::Full128<int8_t>(), bytes));
  sums = hn::Add(sums, hn::BitCast(shorts, hn::Reverse(words, hn::BitCast(words, sums))));
  sums = hn::Add(sums, hn::BitCast(shorts, hn::Reverse2(words, hn::BitCast(words, sums))));
  return {hn::ExtractLane(sums, 0), hn::ExtractLane(sums, 1)};
}

// Scales each group of a row so that its largest is `top`, and calls store(group, index, integers).
// In two passes, as one would be a long chain of instructions that wait for each other.
template <typename Group, typename Store>
HWY_INLINE void Round(std::span<const float> row, Group* groups, size_t stride, float top,
                      const Store& store) {
  for (size_t g = 0; g < row.size() / kGroup; ++g) {
    Floats largest = hn::Zero(kF32);
    JOUST_UNROLL for (size_t i = 0; i < kGroup; i += kLanes) {
      largest = hn::Max(largest, hn::Abs(LoadFloats(&row[g * kGroup + i])));
    }
    groups[g * stride].scale = hn::ReduceMax(kF32, largest) / top;
  }
  for (size_t g = 0; g < row.size() / kGroup; ++g) {
    Group& group = groups[g * stride];
    const Floats factor = hn::Set(kF32, group.scale > 1e-30F ? 1 / group.scale : 0);
    JOUST_UNROLL for (size_t i = 0; i < kGroup; i += kLanes) {
      store(group, i, hn::NearestInt(hn::Mul(LoadFloats(&row[g * kGroup + i]), factor)));
    }
  }
}

// Calls visit(values, index, count) for each vector of a row of any length.
template <typename Visit>
HWY_INLINE void ForEachVector(std::span<const float> row, const Visit& visit) {
  size_t i = 0;
  for (; i + kLanes <= row.size(); i += kLanes) visit(LoadFloats(&row[i]), i, kLanes);
  if (i < row.size()) visit(hn::LoadN(kF32, &row[i], row.size() - i), i, row.size() - i);
}

template <bool kEvensFirst>
HWY_INLINE float RoundToShorts(std::span<const float> row, int16_t* shorts) {
  Floats squares = hn::Zero(kF32);
  Floats largest = hn::Zero(kF32);
  ForEachVector(row, [&](Floats x, size_t, size_t) HWY_ATTR {
    squares = hn::Add(squares, hn::Mul(x, x));
    largest = hn::Max(largest, hn::Abs(x));
  });
  const float scale = ShortScale(hn::ReduceSum(kF32, squares), hn::ReduceMax(kF32, largest),
                                 kLargestShortActivation, row.size());
  const hn::Rebind<int16_t, decltype(kF32)> narrow;
  ForEachVector(row, [&, factor = 1 / scale](Floats x, size_t i, size_t count) HWY_ATTR {
    const Ints nearest = hn::NearestInt(hn::Mul(x, hn::Set(kF32, factor)));
    const Ints rounded = kEvensFirst ? hn::Per4LaneBlockShuffle<3, 1, 2, 0>(nearest) : nearest;
    if (count == kLanes) {
      hn::StoreU(hn::DemoteTo(narrow, rounded), narrow, shorts + i);
    } else {
      hn::StoreN(hn::DemoteTo(narrow, rounded), narrow, shorts + i, count);
    }
  });
  return scale;
}

HWY_FLATTEN inline float RoundHead(std::span<const float> head, int16_t* shorts) {
  return RoundToShorts<false>(head, shorts);
}

HWY_FLATTEN inline ShortRow ToShorts(std::span<const float> row, int16_t* shorts) {
  const float scale = RoundToShorts<true>(row, shorts);
  return {scale, OwnProducts({shorts, row.size()})};
}

inline void ToBytes(std::span<const float> row, ByteGroup* groups, size_t stride) {
  const hn::Rebind<int8_t, decltype(kF32)> narrow;
  const auto store = [narrow](ByteGroup& group, size_t i, Ints rounded) HWY_ATTR {
    hn::StoreU(hn::DemoteTo(narrow, rounded), narrow, &group.bytes[i]);
  };
  Round(row, groups, stride, INT8_MAX, store);
  for (size_t g = 0; g < row.size() / kGroup; ++g) {
    ByteGroup& group = groups[g * stride];
    const auto front = LaneSums(group.bytes.data());
    const auto back = LaneSums(group.bytes.data() + kGroup / 2);
    const std::array both{static_cast<int16_t>(front[0] + back[0]),
                          static_cast<int16_t>(front[1] + back[1])};
    group.total = group.scale * static_cast<float>(both[0] + both[1]);
    group.less_8 = Dot::Start(CentredBlock<4>::kZero, both);
    group.less_32 = {Dot::Start(Q6Block::kZero, front), Dot::Start(Q6Block::kZero, back)};
  }
}

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
