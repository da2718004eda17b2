// The steps of a prompt's attention, in bfloat16. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_AMX_ATTENTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_AMX_ATTENTION_INL_H
#undef JOUST_ENGINE_CPU_AMX_ATTENTION_INL_H
#else
#define JOUST_ENGINE_CPU_AMX_ATTENTION_INL_H
#endif

#include "runtime/backends/cpu/amx/bf16-inl.h"
#include "runtime/backends/cpu/elementwise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

inline void SplitQuery(std::span<const float> query, Bf16Group* groups, size_t stride) {
  for (size_t first = 0; first < query.size(); first += kGroup, groups += 2 * stride) {
    JOUST_UNROLL for (size_t i = 0; i < kPairs; i += kLanes) {
      const Floats front = LoadFloats(&query[first + i]);
      const Floats back = LoadFloats(&query[first + kPairs + i]);
      StorePairs(front, back, &groups[0].pairs[i]);
      StorePairs(Bf16Remainder(front), Bf16Remainder(back), &groups[stride].pairs[i]);
    }
  }
}

// One input of some cached quads, without its scale.
HWY_INLINE Floats LoadCached(const ShortQuad* quads, size_t input, size_t output) {
  const Shorts pairs = hn::Load(kI16, &quads[input / kQuad].pairs[input / 2 % 2][2 * output]);
  return hn::ConvertTo(
      kF32, input % 2 == 0 ? hn::PromoteEvenTo(kI32, pairs) : hn::PromoteOddTo(kI32, pairs));
}

inline void SplitKeys(std::span<const ShortQuad> keys, const float* scales, Bf16Block* to) {
  const auto load = [=](size_t input, size_t token) HWY_ATTR {
    if (input >= keys.size() * kQuad) return hn::Zero(kF32);
    return hn::Mul(LoadCached(keys.data(), input, token), LoadFloats(scales + token));
  };
  JOUST_UNROLL for (size_t p = 0; p < kPairs; ++p) {
    for (size_t token = 0; token < kPanel; token += kLanes) {
      const Floats front = load(p, token);
      const Floats back = load(p + kPairs, token);
      StorePairs(front, back, &to[0].pairs[p][token]);
      StorePairs(Bf16Remainder(front), Bf16Remainder(back), &to[1].pairs[p][token]);
    }
  }
}

inline void RoundValues(const ShortQuad* values, std::span<const float> scales, Bf16Block* to) {
  const auto load = [=](size_t token, size_t dimension) HWY_ATTR {
    if (token >= scales.size()) return hn::Zero(kF32);
    return hn::Mul(LoadCached(values, token, dimension), All(scales[token]));
  };
  JOUST_UNROLL for (size_t p = 0; p < kPairs; ++p) {
    for (size_t dimension = 0; dimension < kPanel; dimension += kLanes) {
      StorePairs(load(p, dimension), load(p + kPairs, dimension), &to->pairs[p][dimension]);
    }
  }
}

// The product of the two remainders is too small to matter.
template <typename Tiles>
void ScoreStrip(const StripProduct& product, Rows<float> scores) {
  StripSums<Tiles> tiles;
  for (size_t panel = 0; panel < product.panels; ++panel) {
    const Bf16Block* keys = product.right[panel];
    tiles.Zero();
    for (size_t g = 0; g < product.groups; g += 2) {
      tiles.Add(product.left[g + 1], &keys[g]);
      tiles.Add(product.left[g], nullptr);
      tiles.Add(nullptr, &keys[g + 1]);
    }
    tiles.Store({scores.data + panel * kPanel, scores.stride});
  }
}

template <typename Tiles>
void MixStrip(const StripProduct& product, Rows<float> mixes) {
  StripSums<Tiles> tiles;
  for (size_t panel = 0; panel < product.panels; ++panel) {
    const Rows<float> sums{mixes.data + panel * kPanel, mixes.stride};
    tiles.Load(sums);
    for (size_t g = 0; g < product.groups; ++g)
      tiles.Add(product.left[g], &product.right[panel][g]);
    tiles.Store(sums);
  }
}

HWY_FLATTEN inline void SoftmaxToBf16(std::span<const float> scores, RunningSoftmax& state,
                                      std::span<float> mix, Rows<Bf16Group> weights) {
  Floats largest = LoadFloats(scores.data());
  for (size_t i = kLanes; i < scores.size(); i += kLanes) {
    largest = hn::Max(largest, LoadFloats(&scores[i]));
  }
  const Floats max = RaiseMax(largest, state, mix);
  Floats sum = LoadFloats(state.sums.data());
  for (size_t g = 0; g < scores.size() / kGroup; ++g) {
    JOUST_UNROLL for (size_t i = 0; i < kPairs; i += kLanes) {
      const Floats front = Exp(hn::Sub(LoadFloats(&scores[g * kGroup + i]), max));
      const Floats back = Exp(hn::Sub(LoadFloats(&scores[g * kGroup + kPairs + i]), max));
      StorePairs(front, back, &weights[g]->pairs[i]);
      sum = hn::Add(sum, hn::Add(front, back));
    }
  }
  hn::StoreU(sum, kF32, state.sums.data());
}

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
