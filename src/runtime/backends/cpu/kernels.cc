#include "runtime/backends/cpu/targets.h"

#include "runtime/backends/cpu/kernels.h"

#include <map>
#include <vector>

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/backends/cpu/kernels.cc"
#include <hwy/foreach_target.h>

#include "runtime/backends/cpu/amx/kernels-inl.h"
#include "runtime/backends/cpu/elementwise-inl.h"
#include "runtime/backends/cpu/panel-inl.h"
#include "runtime/backends/cpu/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {
namespace {

// Adds this target's kernels, which are better than those of the targets added before.
void AddKernels(std::vector<Kernels>& all) {
  const Kernels kernels{.instruction_set = hwy::TargetName(HWY_TARGET),
                        .to_bytes = ToBytes,
                        .to_shorts = ToShorts,
                        .multiply_panel = MultiplyPanel,
                        .add_product = MultiplyFloats<Half, true>,
                        .set_product = MultiplyFloats<Half, false>,
                        .shrink = Shrink<>,
                        .add_rows = AddRows,
                        .copy_rows = CopyRows,
                        .softmax_block = SoftmaxBlock,
                        .rms_norm = RmsNorm,
                        .layer_norm = LayerNorm,
                        .rotate = Rotate,
                        .add = AddTo,
                        .scale = Scale,
                        .times_silu = TimesSilu,
                        .gelu_tanh = GeluTanh,
                        .gelu_erf = GeluErf,
                        .to_halves = ToHalves};
  all.insert(all.begin(), kernels);
#if HWY_TARGET == HWY_AVX3_DL
  if (AmxIsUsable()) {
    Kernels& with_amx = *all.insert(all.begin(), kernels);
    with_amx.instruction_set = "AMX";
    with_amx.amx = &kAmxKernels<Amx>;
  }
#endif
}

}  // namespace
}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace joust::runtime::cpu {

std::span<const Kernels> UsableKernels() {
  static const std::vector<Kernels> kUsable = [] {
    // Highway gives better targets lower bits.
    std::map<int64_t, void (*)(std::vector<Kernels>&), std::greater<>> compiled;
#define JOUST_ADD_TARGET(target, space) compiled[target] = space::AddKernels;
    HWY_VISIT_TARGETS(JOUST_ADD_TARGET)
    std::vector<Kernels> usable;
    for (const auto& [target, add] : compiled) {
      if ((hwy::SupportedTargets() & target) != 0) add(usable);
    }
    return usable;
  }();
  return kUsable;
}

}  // namespace joust::runtime::cpu
#endif
