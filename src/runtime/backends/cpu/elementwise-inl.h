// Kernels on one row. Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_ELEMENTWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_ELEMENTWISE_INL_H
#undef JOUST_ENGINE_CPU_ELEMENTWISE_INL_H
#else
#define JOUST_ENGINE_CPU_ELEMENTWISE_INL_H
#endif

#include <hwy/contrib/math/fast_math-inl.h>
#include <hwy/contrib/math/math-inl.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/backends/cpu/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

HWY_INLINE Floats All(float value) { return hn::Set(kF32, value); }

// Of numbers up to 0, with a relative error of 7e-6.
HWY_INLINE Floats Exp(Floats x) { return hn::FastExpMinusOrZero(kF32, x); }

// out[i] = function(inputs[i]...), for any length.
template <typename Function, typename... Inputs>
HWY_INLINE void Map(std::span<float> out, const Function& function, const Inputs*... inputs) {
  size_t i = 0;
  for (; i + kLanes <= out.size(); i += kLanes) {
    hn::StoreU(function(hn::LoadU(kF32, inputs + i)...), kF32, &out[i]);
  }
  if (const size_t rest = out.size() - i; rest > 0) {
    hn::StoreN(function(hn::LoadN(kF32, inputs + i, rest)...), kF32, &out[i], rest);
  }
}

// The mean of function(in[i]), for any length.
template <typename Function>
HWY_INLINE float MeanOf(const float* in, size_t size, const Function& function) {
  Floats sum = hn::Zero(kF32);
  size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) sum = hn::Add(sum, function(hn::LoadU(kF32, in + i)));
  sum = hn::Add(sum, hn::IfThenElseZero(hn::FirstN(kF32, size - i),
                                        function(hn::LoadN(kF32, in + i, size - i))));
  return hn::ReduceSum(kF32, sum) / static_cast<float>(size);
}

inline void AddTo(std::span<float> x, const float* other) {
  Map(x, [](Floats a, Floats b) HWY_ATTR { return hn::Add(a, b); }, x.data(), other);
}

inline void AddScaledTo(std::span<float> x, const float* other, float factor) {
  const auto add = [factor](Floats a, Floats b) HWY_ATTR { return hn::MulAdd(b, All(factor), a); };
  Map(x, add, x.data(), other);
}

inline void AddRows(Rows<const float> in, size_t count, size_t width, Rows<float> out) {
  for (size_t row = 0; row < count; ++row) AddTo({out[row], width}, in[row]);
}

inline void CopyRows(Rows<const float> in, size_t count, size_t width, Rows<float> out) {
  for (size_t row = 0; row < count; ++row) {
    Map({out[row], width}, [](Floats x) HWY_ATTR { return x; }, in[row]);
  }
}

inline void Scale(const float* in, float factor, std::span<float> out) {
  Map(out, [factor](Floats x) HWY_ATTR { return hn::Mul(x, All(factor)); }, in);
}

// (in - centre) * weight, over the root of the mean square of in - centre.
HWY_INLINE void Normalize(const float* in, float centre, const float* weight, float epsilon,
                          std::span<float> out) {
  const float variance = MeanOf(in, out.size(), [centre](Floats x) HWY_ATTR {
    return hn::Mul(hn::Sub(x, All(centre)), hn::Sub(x, All(centre)));
  });
  const float factor = 1 / std::sqrt(variance + epsilon);
  const auto apply = [centre, factor](Floats x, Floats w) HWY_ATTR {
    return hn::Mul(hn::Mul(hn::Sub(x, All(centre)), All(factor)), w);
  };
  Map(out, apply, in, weight);
}

inline void RmsNorm(const float* in, const float* weight, float epsilon, std::span<float> out) {
  Normalize(in, 0, weight, epsilon, out);
}

inline void LayerNorm(const float* in, const float* weight, const float* bias, float epsilon,
                      std::span<float> out) {
  Normalize(in, MeanOf(in, out.size(), [](Floats x) HWY_ATTR { return x; }), weight, epsilon, out);
  AddTo(out, bias);
}

inline void Rotate(std::span<float> x, const float* cosines, const float* sines) {
  const auto turn = [](Floats pairs, Floats cosine, Floats sine) HWY_ATTR {
    return hn::MulAdd(pairs, cosine, hn::Mul(hn::Reverse2(kF32, pairs), sine));
  };
  Map(x, turn, x.data(), cosines, sines);
}

// x * sigmoid(gate)
HWY_INLINE Floats Gated(Floats x, Floats gate) {
  const Floats small = Exp(hn::Neg(hn::Abs(gate)));
  return hn::Div(hn::IfNegativeThenElse(gate, hn::Mul(x, small), x), hn::Add(All(1), small));
}

HWY_FLATTEN inline void TimesSilu(std::span<float> x, const float* gate) {
  Map(x, [](Floats a, Floats g) HWY_ATTR { return hn::Mul(a, Gated(g, g)); }, x.data(), gate);
}

// GPT-2's approximation, using (1 + tanh(u)) / 2 = sigmoid(2 u).
HWY_INLINE Floats TanhGelu(Floats a) {
  constexpr float kSlope = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  return Gated(a, hn::Mul(a, hn::MulAdd(hn::Mul(a, a), All(kSlope * 0.044715F), All(kSlope))));
}

HWY_FLATTEN inline void GeluTanh(std::span<float> x) {
  Map(x, [](Floats a) HWY_ATTR { return TanhGelu(a); }, x.data());
}

HWY_FLATTEN inline void TimesGeluTanh(std::span<float> x, const float* gate) {
  Map(x, [](Floats a, Floats g) HWY_ATTR { return hn::Mul(a, TanhGelu(g)); }, x.data(), gate);
}

// x times the normal distribution function, whose tail is Abramowitz and Stegun's 26.2.17.
HWY_FLATTEN inline void GeluErf(std::span<float> x) {
  constexpr float kDensity = std::numbers::inv_sqrtpi_v<float> / std::numbers::sqrt2_v<float>;
  const auto gelu = [](Floats a) HWY_ATTR {
    const Floats t = hn::Div(All(1), hn::MulAdd(hn::Abs(a), All(0.2316419F), All(1)));
    Floats series = hn::Zero(kF32);
    for (const float term :
         {1.330274429F, -1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F}) {
      series = hn::Mul(hn::Add(series, All(term)), t);
    }
    const Floats bell = Exp(hn::Mul(hn::Mul(a, a), All(-0.5F)));
    const Floats tail = hn::Mul(hn::Mul(series, bell), All(kDensity));
    return hn::NegMulAdd(hn::Abs(a), tail, hn::ZeroIfNegative(a));
  };
  Map(x, gelu, x.data());
}

HWY_FLATTEN inline void SoftCap(std::span<float> x, float cap) {
  const auto capped = [cap](Floats a) HWY_ATTR {
    return hn::Mul(hn::Tanh(kF32, hn::Div(a, All(cap))), All(cap));
  };
  Map(x, capped, x.data());
}

// Lets a softmax's maximum cover `largest`, and rescales what it has summed. Returns that maximum.
HWY_INLINE Floats RaiseMax(Floats largest, RunningSoftmax& state, std::span<float> mix) {
  const Floats earlier = All(state.max);
  if (hn::AllFalse(kF32, hn::Gt(largest, earlier))) [[likely]]
    return earlier;
  const Floats max = hn::MaxOfLanes(kF32, largest);
  const float shrink = hn::GetLane(Exp(hn::Sub(earlier, max)));
  Scale(mix.data(), shrink, mix);
  Scale(state.sums.data(), shrink, std::span(state.sums).first(kLanes));
  state.max = hn::GetLane(max);
  return max;
}

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
