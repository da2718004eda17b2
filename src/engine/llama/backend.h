#pragma once

#include <memory>

#include "domain/gpu.h"
#include "engine/backend.h"

namespace joust {
class GgufFile;
}

namespace joust::llama {

// libllama's forward pass, for causal transformers of any family and tensor type that it knows. An
// output may differ in its last bits with what shares its batch. The cache doubles on demand up to
// `cache_bytes`. At most 256 sequences may be open.
// With `gpus`, all layers lie on those, and the cache is also bounded by the room that they have
// left.
Result<std::unique_ptr<Backend>> LoadBackend(const GgufFile& file, size_t threads,
                                             size_t cache_bytes, std::span<const Gpu> gpus = {});

bool IsEncoder(const GgufFile& file);  // LoadBackend() refuses those.

}  // namespace joust::llama
