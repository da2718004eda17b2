#pragma once

#include <functional>
#include <span>

#include "runtime/arch/gguf_file.h"
#include "runtime/arch/token.h"
#include "runtime/backends/cpu/forward.h"

namespace joust::runtime::cpu {

// A causal model's output after every token of every text. Each layer is read when its turn comes
// and dropped after it, so the model need not fit in memory. Fails as LoadModel() does.
Result<Batch> RunLayerByLayer(const GgufFile& file, std::span<const Tokens> texts, size_t threads,
                              const std::function<void(size_t done, size_t total)>& progress);

// Likewise for any model, but without its head. `observer` sees each layer's inputs, a text at a
// time, and then `layer_done` is called. It may change the layer's weights in the file.
Result<> ObserveLayerByLayer(const GgufFile& file, std::span<const Tokens> texts, ThreadPool& pool,
                             const InputObserver& observer,
                             const std::function<Result<>(size_t layer)>& layer_done);

}  // namespace joust::runtime::cpu
