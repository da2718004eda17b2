// What libllama can compute on. The first call of either function loads the graphics drivers.
#pragma once

#include "base/result.h"
#include "model/gpu.h"

namespace joust::runtime::llama {

// The GPUs of a choice, with the memory that they have free now. kAllGpus passes over integrated
// ones, and libllama lists a software device only if GGML_VK_VISIBLE_DEVICES names it.
// GGML_BACKEND_PATH may name one more backend of ggml's, such as CUDA. kInvalid if that cannot be
// loaded, or if the choice names a GPU that is not there.
Result<std::vector<model::Gpu>> FindGpus(std::string_view choice);

// The instruction set that its CPU code was built for.
std::string InstructionSet();

}  // namespace joust::runtime::llama
