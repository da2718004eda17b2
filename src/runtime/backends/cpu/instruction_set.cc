#include "runtime/backends/cpu/instruction_set.h"

#include <fmt/ranges.h>

#include <ranges>

#include "base/text.h"

namespace joust::runtime::cpu {
namespace {

const Kernels*& Choice() {
  static const Kernels* kernels = &UsableKernels().front();
  return kernels;
}

}  // namespace

const Kernels& ChosenKernels() { return *Choice(); }

Result<> ChooseInstructionSet(std::string_view name) {
  if (name.empty()) return {};
  for (const Kernels& kernels : UsableKernels()) {
    if (AsciiLower(name) == AsciiLower(kernels.instruction_set)) {
      Choice() = &kernels;
      return {};
    }
  }
  return Fail(Code::kInvalid,
              "JOUST_INSTRUCTION_SET is '{}', which Joust cannot use on this machine. Unset it, or "
              "choose one of {}.",
              Excerpt(name),
              fmt::join(UsableKernels() | std::views::transform(&Kernels::instruction_set), ", "));
}

}  // namespace joust::runtime::cpu
