#pragma once

#include "base/result.h"
#include "model/gpu.h"

namespace joust::runtime::llama {

// Floating-point operations a second in large products of 16-bit matrices, which is the most that
// ggml gets out of a card. It takes a few seconds.
Result<double> MeasurePeakRate(const model::Gpu& gpu);

}  // namespace joust::runtime::llama
