// Highway includes this once for each target.
#if defined(JOUST_ENGINE_CPU_AMX_KERNELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_AMX_KERNELS_INL_H
#undef JOUST_ENGINE_CPU_AMX_KERNELS_INL_H
#else
#define JOUST_ENGINE_CPU_AMX_KERNELS_INL_H
#endif

#include "runtime/backends/cpu/amx/attention-inl.h"
#include "runtime/backends/cpu/amx/prompt-product-inl.h"

namespace joust::runtime::cpu::HWY_NAMESPACE {

// `Tiles` is Amx, or an emulation of it.
template <typename Tiles>
inline constexpr AmxKernels kAmxKernels{.to_bf16 = ToBf16,
                                        .multiply_prompt = MultiplyPrompt<Tiles>,
                                        .split_query = SplitQuery,
                                        .split_keys = SplitKeys,
                                        .round_values = RoundValues,
                                        .score = ScoreStrip<Tiles>,
                                        .mix = MixStrip<Tiles>,
                                        .softmax = SoftmaxToBf16};

}  // namespace joust::runtime::cpu::HWY_NAMESPACE

#endif
