#pragma once

#include "runtime/arch/gguf_file.h"

namespace joust::runtime::upstream {

// Writes a GGUF adapter as peft saves one, which is the only form that vLLM loads. peft has one
// rank and one scale, so smaller factors are padded with zeros. It fails as ReadLoraFactors() does.
Result<> WritePeftFolder(const GgufFile& adapter, const ModelConfig& base, const Path& folder);

}  // namespace joust::runtime::upstream
