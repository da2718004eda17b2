#pragma once

#include <memory>

#include "model/gpu.h"
#include "runtime/backends/backend.h"

namespace joust::runtime {
class GgufFile;
}

namespace joust::runtime::llama {

// libllama's forward pass, for causal transformers of any family and tensor type that it knows. An
// output may differ in its last bits with what shares its batch. The cache doubles on demand up to
// `cache_bytes`. At most 256 sequences may be open.
// With `gpus`, all layers lie on those, the cache is also bounded by the room that they have left,
// and a language model's limits() are those of a GPU.
//   kUnsupported  libllama cannot load the file, or it holds no causal transformer.
//   kCorrupt      Its classification head has the wrong size.
//   kNotFound     One of `gpus` is gone.
Result<std::unique_ptr<Backend>> LoadBackend(const GgufFile& file, size_t threads,
                                             size_t cache_bytes,
                                             std::span<const model::Gpu> gpus = {});

}  // namespace joust::runtime::llama
