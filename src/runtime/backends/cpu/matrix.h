#pragma once

#include <ggml.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "runtime/backends/cpu/layout.h"

namespace joust::runtime::cpu {

// The type in which a matrix takes its activations.
enum class InputType : uint8_t { kFloats, kBytes, kShorts, kBf16 };

// Weights in the layout of layout.h. This is their only copy. Once its rows are set, threads may
// share it.
class Matrix {
 public:
  template <typename... Blocks>
  using VectorOfOne = std::variant<std::vector<Blocks>...>;

  // One panel after another.
  using Storage = VectorOfOne<FloatBlock<float>, FloatBlock<Half>, FloatBlock<hwy::bfloat16_t>,
                              CentredBlock<4>, CentredBlock<5>, OffsetBlock<4>, OffsetBlock<5>,
                              KBlock<4>, KBlock<5>, Q6Block, Q8Block, Iq4Block, Iq4KBlock>;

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
  size_t blocks_per_panel() const { return blocks_per_panel_; }
  InputType input_type() const;  // Without AMX.
  const Storage& storage() const { return storage_; }
  // With InputType::kShorts: for each output of each panel, the scale of its weights as shorts.
  std::span<const float> short_scales() const { return short_scales_; }

 private:
  ggml_type type_;
  size_t outputs_;
  size_t inputs_;
  size_t blocks_per_panel_;
  Storage storage_;
  std::vector<float> short_scales_;
};

}  // namespace joust::runtime::cpu
