// Kernels on one row. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_ELEMENTWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_ELEMENTWISE_INL_H
#undef JOUST_ENGINE_CPU_ELEMENTWISE_INL_H
#else
#define JOUST_ENGINE_CPU_ELEMENTWISE_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/cpu/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace joust::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kRow;
inline constexpr size_t kStep = hn::MaxLanes(kRow);
using Vector = hn::Vec<decltype(kRow)>;

HWY_INLINE Vector All(float value) { return hn::Set(kRow, value); }

// out[i] = function(inputs[i]...), for any length.
template <typename Function, typename... Inputs>
HWY_INLINE void Map(std::span<float> out, const Function& function, const Inputs*... inputs) {
  size_t i = 0;
  for (; i + kStep <= out.size(); i += kStep) {
    hn::StoreU(function(hn::LoadU(kRow, inputs + i)...), kRow, &out[i]);
  }
  if (const size_t rest = out.size() - i; rest > 0) {
    hn::StoreN(function(hn::LoadN(kRow, inputs + i, rest)...), kRow, &out[i], rest);
  }
}

// The mean of function(in[i]), for any length.
template <typename Function>
HWY_INLINE float MeanOf(const float* in, size_t size, const Function& function) {
  Vector sum = hn::Zero(kRow);
  size_t i = 0;
  for (; i + kStep <= size; i += kStep) sum = hn::Add(sum, function(hn::LoadU(kRow, in + i)));
  sum = hn::Add(sum, hn::IfThenElseZero(hn::FirstN(kRow, size - i),
                                        function(hn::LoadN(kRow, in + i, size - i))));
  return hn::ReduceSum(kRow, sum) / static_cast<float>(size);
}

inline void AddTo(std::span<float> x, const float* other) {
  Map(x, [](Vector a, Vector b) HWY_ATTR { return hn::Add(a, b); }, x.data(), other);
}

inline void Scale(const float* in, float factor, std::span<float> out) {
  Map(out, [factor](Vector x) HWY_ATTR { return hn::Mul(x, All(factor)); }, in);
}

// (in - centre) * weight, over the root of the mean square of in - centre.
HWY_INLINE void Normalize(const float* in, float centre, const float* weight, float epsilon,
                          std::span<float> out) {
  const float variance = MeanOf(in, out.size(), [centre](Vector x) HWY_ATTR {
    return hn::Mul(hn::Sub(x, All(centre)), hn::Sub(x, All(centre)));
  });
  const float factor = 1 / std::sqrt(variance + epsilon);
  const auto apply = [centre, factor](Vector x, Vector w) HWY_ATTR {
    return hn::Mul(hn::Mul(hn::Sub(x, All(centre)), All(factor)), w);
  };
  Map(out, apply, in, weight);
}

inline void RmsNorm(const float* in, const float* weight, float epsilon, std::span<float> out) {
  Normalize(in, 0, weight, epsilon, out);
}

inline void LayerNorm(const float* in, const float* weight, const float* bias, float epsilon,
                      std::span<float> out) {
  Normalize(in, MeanOf(in, out.size(), [](Vector x) HWY_ATTR { return x; }), weight, epsilon, out);
  AddTo(out, bias);
}

inline void Rotate(std::span<float> x, const float* cosines, const float* sines) {
  const auto turn = [](Vector pairs, Vector cosine, Vector sine) HWY_ATTR {
    return hn::MulAdd(pairs, cosine, hn::Mul(hn::Reverse2(kRow, pairs), sine));
  };
  Map(x, turn, x.data(), cosines, sines);
}

// x * sigmoid(gate)
HWY_INLINE Vector Gated(Vector x, Vector gate) {
  return hn::Div(x, hn::Add(All(1), hn::Exp(kRow, hn::Min(hn::Neg(gate), All(80)))));
}

inline void SiluTimes(std::span<float> x, const float* other) {
  Map(x, [](Vector a, Vector b) HWY_ATTR { return hn::Mul(Gated(a, a), b); }, x.data(), other);
}

// GPT-2's approximation, using (1 + tanh(u)) / 2 = sigmoid(2 u).
inline void GeluTanh(std::span<float> x) {
  constexpr float kSlope = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  const auto gelu = [](Vector a) HWY_ATTR {
    return Gated(a, hn::Mul(a, hn::MulAdd(hn::Mul(a, a), All(kSlope * 0.044715F), All(kSlope))));
  };
  Map(x, gelu, x.data());
}

// x times the normal distribution function, whose tail is Abramowitz and Stegun's 26.2.17.
inline void GeluErf(std::span<float> x) {
  constexpr float kDensity = std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;
  const auto gelu = [](Vector a) HWY_ATTR {
    const Vector t = hn::Div(All(1), hn::MulAdd(hn::Abs(a), All(0.2316419F), All(1)));
    Vector series = hn::Zero(kRow);
    for (const float term :
         {1.330274429F, -1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F}) {
      series = hn::Mul(hn::Add(series, All(term)), t);
    }
    const Vector bell = hn::Exp(kRow, hn::Mul(hn::Mul(a, a), All(-0.5F)));
    const Vector tail = hn::Mul(hn::Mul(series, bell), All(kDensity));
    return hn::NegMulAdd(hn::Abs(a), tail, hn::ZeroIfNegative(a));
  };
  Map(x, gelu, x.data());
}

inline void ToHalves(std::span<const float> in, Half* out) {
  constexpr float kLargest = 65504;
  const hn::Rebind<Half, decltype(kRow)> halves;
  for (size_t i = 0; i < in.size(); i += kStep) {
    const Vector x =
        hn::Clamp(hn::LoadN(kRow, &in[i], in.size() - i), All(-kLargest), All(kLargest));
    hn::StoreN(hn::DemoteTo(halves, x), halves, out + i, in.size() - i);
  }
}

inline void SoftmaxBlock(float* scores, size_t visible, RunningSoftmax& state,
                         std::span<float> mix) {
  std::fill(scores + visible, scores + kBlockTokens, -std::numeric_limits<float>::infinity());
  Vector largest = All(state.max);
  for (size_t i = 0; i < kBlockTokens; i += kStep) {
    largest = hn::Max(largest, hn::LoadU(kRow, scores + i));
  }
  const float max = hn::ReduceMax(kRow, largest);
  if (max > state.max) {
    const float shrink = std::exp(state.max - max);
    Scale(mix.data(), shrink, mix);
    state = {max, state.sum * shrink};
  }
  Vector sum = hn::Zero(kRow);
  for (size_t i = 0; i < kBlockTokens; i += kStep) {
    const Vector weights = hn::Exp(kRow, hn::Sub(hn::LoadU(kRow, scores + i), All(max)));
    hn::StoreU(weights, kRow, scores + i);
    sum = hn::Add(sum, weights);
  }
  state.sum += hn::ReduceSum(kRow, sum);
}

}  // namespace joust::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
