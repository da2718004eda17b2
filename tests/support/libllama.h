// Stock llama.cpp, as a second opinion.
#pragma once

#include <span>
#include <vector>

#include "base/file.h"
#include "engine/token.h"

namespace joust {

bool LoadsInLibllama(const Path& gguf);

// The logits after each token, back to back, from libllama's own CPU kernels.
std::vector<float> LibllamaLogits(const Path& gguf, std::span<const Token> tokens);

// What `llama-quantize FROM TO Q4_0` does.
void LibllamaQuantize(const Path& from, const Path& to);

}  // namespace joust
