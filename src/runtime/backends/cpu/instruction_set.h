// Chooses which of the compiled kernels this process runs.
#pragma once

#include <string_view>

#include "base/result.h"
#include "runtime/backends/cpu/kernels.h"

namespace joust::runtime::cpu {

// The best that this process can use, unless another set was chosen.
const Kernels& ChosenKernels();

// Must come before any model is loaded. An empty name changes nothing. kInvalid, with the names
// that would do, if this process cannot use that set.
Result<> ChooseInstructionSet(std::string_view name);

}  // namespace joust::runtime::cpu
