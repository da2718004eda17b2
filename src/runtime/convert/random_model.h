// Models with random weights, which are as good as trained ones for timing a machine.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/file.h"
#include "base/json.h"
#include "base/progress.h"
#include "model/model_ref.h"

namespace joust::runtime::convert {

// Of a Llama or a Mistral.
struct ModelShape {
  std::string_view name;
  uint32_t hidden, layers, heads, kv_heads, head_size, feed_forward, vocabulary;
};

// From the smallest to the largest.
inline constexpr auto kModelShapes = std::to_array<ModelShape>({
    {"tiny", 64, 2, 2, 1, 64, 128, 512},
    {"smollm2-135m", 576, 30, 9, 3, 64, 1536, 49'152},
    {"llama-3b", 3072, 28, 24, 8, 128, 8192, 128'256},
    {"llama-8b", 4096, 32, 32, 8, 128, 14'336, 128'256},
    {"mistral-12b", 5120, 40, 32, 8, 128, 14'336, 131'072},
    {"mistral-24b", 5120, 40, 32, 8, 128, 32'768, 131'072},
});

Json ConfigOfShape(const ModelShape& shape);  // Its config.json.

struct RandomModelSize {
  uint64_t parameters = 0;
  uint64_t file_bytes = 0;
  uint64_t cache_bytes_per_token = 0;
};

Result<RandomModelSize> SizeOfRandomModel(const ModelShape& shape,
                                          model::Quantization quantization);

// A GGUF file that is the same every time, with a tokenizer for ASCII text. Its activations keep
// their size from layer to layer, and every layer has a say in its logits.
Result<> WriteRandomModel(const ModelShape& shape, model::Quantization quantization,
                          const Path& output, size_t threads, const Reporter& reporter);

}  // namespace joust::runtime::convert
