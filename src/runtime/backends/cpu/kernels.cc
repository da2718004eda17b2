#include "runtime/backends/cpu/targets.h"

#include "runtime/backends/cpu/kernels.h"

#include <map>
#include <vector>

// Highway includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/backends/cpu/kernels.cc"
#include <hwy/foreach_target.h>

#include "runtime/backends/cpu/amx/kernels-inl.h"
#include "runtime/backends/cpu/attention-inl.h"
#include "runtime/backends/cpu/elementwise-inl.h"
#include "runtime/backends/cpu/panel-inl.h"
#include "runtime/backends/cpu/rounding-inl.h"
#include "runtime/backends/cpu/short-product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {
namespace {

// Half of the vector units of AMD's processors can add but not multiply.
bool HasSpareAdders() {
#if HWY_ARCH_X86
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

// Adds this target's kernels, which are better than those of the targets added before.
void AddKernels(std::vector<Kernels>& all) {
  const Kernels kernels{.instruction_set = hwy::TargetName(HWY_TARGET),
                        .to_bytes = ToBytes,
                        .to_shorts = ToShorts,
                        .round_head = RoundHead,
                        .multiply_panel = MultiplyPanel,
                        .multiply_shorts = MultiplyShorts<false>,
                        .multiply_shorts_as_winograd = MultiplyShorts<kWinogradCanPay>,
                        .has_spare_adders = HasSpareAdders(),
                        .add_half_product = MultiplyFloats<Half>,
                        .add_float_product = MultiplyFloats<float>,
                        .shrink = Shrink<>,
                        .add_rows = AddRows,
                        .copy_rows = CopyRows,
                        .attend = AttendBlock,
                        .rms_norm = RmsNorm,
                        .layer_norm = LayerNorm,
                        .rotate = Rotate,
                        .add = AddTo,
                        .add_scaled = AddScaledTo,
                        .scale = Scale,
                        .times_silu = TimesSilu,
                        .times_gelu_tanh = TimesGeluTanh,
                        .soft_cap = SoftCap,
                        .gelu_tanh = GeluTanh,
                        .gelu_erf = GeluErf};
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
