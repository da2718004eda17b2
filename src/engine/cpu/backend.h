#pragma once

#include <memory>

#include "engine/backend.h"
#include "engine/cpu/thread_pool.h"

namespace joust {
class GgufFile;
}

namespace joust::cpu {

// Our own forward pass. A sequence's outputs are the same to the last bit whatever shares its
// batch, however it is chunked and however many threads run. The cache grows on demand up to
// `cache_bytes`.
Result<std::unique_ptr<Backend>> LoadBackend(const GgufFile& file, std::shared_ptr<ThreadPool> pool,
                                             size_t cache_bytes);

}  // namespace joust::cpu
