#pragma once

#include "base/progress.h"
#include "runtime/arch/gguf_file.h"
#include "runtime/backends/backend.h"

namespace joust::runtime {

// A GPU rounds activations to 8 or 16 bits. A fault in one kernel gives several times as much.
inline constexpr double kMostLogitError = 0.05;

// How far a backend's logits are from those of the CPU kernels, which run `file` one layer at a
// time. It is the largest distance of any row, over that row's length, and infinite if a logit is
// not finite. The rows are a prompt's, and then those of candidates that have forked from it and
// share their batches.
Result<double> LogitErrorOf(Backend& backend, const GgufFile& file, size_t threads,
                            const Reporter& reporter);

}  // namespace joust::runtime
