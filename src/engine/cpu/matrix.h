#pragma once

#include <ggml.h>

#include <cstddef>
#include <span>
#include <variant>
#include <vector>

#include "engine/cpu/layout.h"

namespace joust::cpu {

// Weights in the layout of layout.h. This is their only copy.
class Matrix {
 public:
  // A float panel is inputs by 16. A quantized one is a block for each 32 inputs.
  using Storage = std::variant<std::vector<float>, std::vector<Half>, std::vector<Q4Block>,
                               std::vector<Q8Block>, std::vector<Q6Block>>;

  static bool Supports(ggml_type type);

  // All zeros, until its rows are set. `inputs` must be whole blocks of a supported `type`.
  Matrix(ggml_type type, size_t outputs, size_t inputs);

  // Takes whole rows in ggml's layout.
  void SetRows(size_t first, std::span<const std::byte> rows);

  // One output's weights, as a lookup in an embedding needs them.
  void AddRowTo(size_t row, std::span<float> sum) const;

  size_t outputs() const { return outputs_; }
  size_t inputs() const { return inputs_; }
  size_t panels() const { return hwy::DivCeil(outputs_, kPanel); }
  bool takes_bytes() const { return type_ == GGML_TYPE_Q4_0 || type_ == GGML_TYPE_Q6_K; }
  bool takes_shorts() const { return type_ == GGML_TYPE_Q8_0; }
  const Storage& storage() const { return storage_; }

 private:
  ggml_type type_;
  size_t outputs_;
  size_t inputs_;
  Storage storage_;
};

}  // namespace joust::cpu
