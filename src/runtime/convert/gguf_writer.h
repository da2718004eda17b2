// Streams a GGUF file: memory does not grow with the model.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/file.h"
#include "base/progress.h"
#include "model/model_ref.h"
#include "runtime/convert/plan.h"

namespace joust::runtime::convert {

// Fills `out` with whole rows of a tensor, from `first_row` on. It is asked from several threads at
// once, for pieces that never split a rotary head or a transposed tensor.
using RowSource =
    std::function<Result<>(const TensorPlan&, uint64_t first_row, std::span<float> out)>;

// The rows of such a piece, if it is to have about so many values.
uint64_t RowsPerPiece(const TensorPlan& tensor, uint64_t values);

// All that comes before the weights.
std::string HeaderBytes(const Plan& plan, model::Quantization quantization);

uint64_t TensorBytes(const Plan& plan, model::Quantization quantization);
uint64_t GgufBytes(const Plan& plan,
                   model::Quantization quantization);  // With the header and the padding.

// Fails, naming the tensor, unless every value is finite and would stay so in half precision, which
// the scales of all quantized types are stored in.
Result<> CheckFinite(const TensorPlan& tensor, std::span<const float> values);

// The file, and the first error, are the same for any number of threads. The caller commits `file`.
Result<> WriteGguf(const Plan& plan, model::Quantization quantization, const RowSource& source,
                   size_t threads, AtomicFile& file, const Reporter& reporter);

}  // namespace joust::runtime::convert
