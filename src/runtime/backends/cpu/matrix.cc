#include "runtime/backends/cpu/matrix.h"

#include <cassert>
#include <numeric>
#include <optional>

#include "runtime/backends/cpu/packing.h"

namespace joust::runtime::cpu {
namespace {

std::optional<Matrix::Storage> Allocate(ggml_type type, size_t blocks) {
  switch (type) {
    case GGML_TYPE_F32:
      return std::vector<FloatBlock<float>>(blocks);
    case GGML_TYPE_F16:
      return std::vector<FloatBlock<Half>>(blocks);
    case GGML_TYPE_BF16:
      return std::vector<FloatBlock<hwy::bfloat16_t>>(blocks);
    case GGML_TYPE_Q4_0:
      return std::vector<CentredBlock<4>>(blocks);
    case GGML_TYPE_Q5_0:
      return std::vector<CentredBlock<5>>(blocks);
    case GGML_TYPE_Q4_1:
      return std::vector<OffsetBlock<4>>(blocks);
    case GGML_TYPE_Q5_1:
      return std::vector<OffsetBlock<5>>(blocks);
    case GGML_TYPE_Q4_K:
      return std::vector<KBlock<4>>(blocks);
    case GGML_TYPE_Q5_K:
      return std::vector<KBlock<5>>(blocks);
    case GGML_TYPE_Q6_K:
      return std::vector<Q6Block>(blocks);
    case GGML_TYPE_Q8_0:
      return std::vector<Q8Block>(blocks);
    case GGML_TYPE_IQ4_NL:
      return std::vector<Iq4Block>(blocks);
    case GGML_TYPE_IQ4_XS:
      return std::vector<Iq4KBlock>(blocks);
    default:
      return std::nullopt;
  }
}

// `blocks` are the panel that `weights` have been packed into.
template <ByteBlock Block>
float ShortScaleOf(std::span<const Block> blocks, size_t output, std::span<const float> weights) {
  float largest_scale = 0;
  for (const Block& block : blocks) {
    for (size_t group = 0; group < Block::kGroups; ++group) {
      largest_scale = std::max(largest_scale, std::abs(ScaleOf(block, output, group)));
    }
  }
  std::array<float, kGroup> squares{};
  for (size_t first = 0; first < weights.size(); first += kGroup) {
    for (size_t i = 0; i < kGroup; ++i) squares[i] += weights[first + i] * weights[first + i];
  }
  return ShortScale(std::reduce(squares.begin(), squares.end()), 128 * largest_scale,
                    kLargestShortWeight, weights.size());
}

}  // namespace

bool Matrix::Supports(ggml_type type) { return Allocate(type, 0).has_value(); }

Matrix::Matrix(ggml_type type, size_t outputs, size_t inputs)
    : type_(type),
      outputs_(outputs),
      inputs_(inputs),
      blocks_per_panel_(inputs / ggml_blck_size(type)),
      storage_(Allocate(type, panels() * blocks_per_panel_).value_or(Storage())) {
  assert(Supports(type) && inputs % ggml_blck_size(type) == 0);
  if (input_type() == InputType::kShorts) short_scales_.assign(panels() * kPanel, 1);
}

InputType Matrix::input_type() const {
  const auto of = []<typename Block>(const std::vector<Block>&) {
    if constexpr (ByteBlock<Block>) return InputType::kShorts;
    return requires { Block::kGroups; } ? InputType::kBytes : InputType::kFloats;
  };
  return std::visit(of, storage_);
}

void Matrix::SetRows(size_t first, std::span<const std::byte> rows) {
  const size_t block_bytes = ggml_type_size(type_);
  const size_t row_bytes = blocks_per_panel_ * block_bytes;
  std::vector<float> weights(short_scales_.empty() ? 0 : inputs_);
  const auto set = [&]<typename Block>(std::vector<Block>& blocks) {
    for (size_t row = first; row < first + rows.size() / row_bytes; ++row) {
      const std::byte* from = &rows[(row - first) * row_bytes];
      const std::span panel(&blocks[row / kPanel * blocks_per_panel_], blocks_per_panel_);
      for (size_t i = 0; i < panel.size(); ++i)
        Pack(from + i * block_bytes, row % kPanel, panel[i]);
      if constexpr (ByteBlock<Block>) {
        ggml_get_type_traits(type_)->to_float(from, weights.data(), std::ssize(weights));
        short_scales_[row] = ShortScaleOf<Block>(panel, row % kPanel, weights);
      }
    }
  };
  std::visit(set, storage_);
}

void Matrix::AddRowTo(size_t row, std::span<float> sum) const {
  const size_t block_inputs = ggml_blck_size(type_);
  const auto add = [&](const auto& blocks) {
    for (size_t i = 0; i < blocks_per_panel_; ++i) {
      const auto& block = blocks[row / kPanel * blocks_per_panel_ + i];
      for (size_t input = 0; input < block_inputs; ++input) {
        sum[i * block_inputs + input] += WeightOf(block, row % kPanel, input);
      }
    }
  };
  std::visit(add, storage_);
}

}  // namespace joust::runtime::cpu
