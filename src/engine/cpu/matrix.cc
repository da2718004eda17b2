#include "engine/cpu/matrix.h"

#include <cassert>
#include <cstring>

namespace joust::cpu {
namespace {

// ggml's blocks, as they lie in a GGUF file.
struct FileQ4 {
  Half scale;
  std::array<uint8_t, 16> nibbles;
};
struct FileQ8 {
  Half scale;
  std::array<int8_t, 32> bytes;
};
struct FileQ6 {
  std::array<uint8_t, 128> nibbles;
  std::array<uint8_t, 64> tops;
  std::array<int8_t, 16> multipliers;
  Half scale;

  unsigned Digit(size_t input) const {
    const size_t half = input / 128;
    const size_t group = input % 128 / 32;
    const unsigned low = nibbles[64 * half + 32 * (group % 2) + input % 32] >> (4 * (group / 2));
    const unsigned top = tops[32 * half + input % 32] >> (2 * group);
    return (low & 15) | (top & 3) << 4;
  }
};

template <typename T>
T ReadAs(const std::byte* row, size_t index) {
  T value{};
  hwy::CopyBytes(row + index * sizeof(T), &value, sizeof(T));
  return value;
}

// The byte of `output` and `input` among consecutive quads.
template <typename Quads>
auto& ByteOf(Quads& quads, size_t output, size_t input) {
  return quads[input / kQuad][output * kQuad + input % kQuad];
}

// Copies the `index`-th 32 inputs of a file's row to an output of a block.
void Pack(const std::byte* row, size_t index, size_t output, Q4Block& block) {
  const auto from = ReadAs<FileQ4>(row, index);
  block.scales[output] = from.scale;
  for (size_t i = 0; i < 16; i += kQuad) {
    std::memcpy(&ByteOf(block.nibbles, output, i), &from.nibbles[i], kQuad);
  }
}

void Pack(const std::byte* row, size_t index, size_t output, Q8Block& block) {
  const auto from = ReadAs<FileQ8>(row, index);
  block.scales[output] = from.scale;
  for (size_t i = 0; i < kGroup; ++i) block.pairs[i / 2][2 * output + i % 2] = from.bytes[i];
}

void Pack(const std::byte* row, size_t index, size_t output, Q6Block& block) {
  const auto from = ReadAs<FileQ6>(row, index / 8);
  const size_t first = index % 8 * kGroup;
  block.scales[output] = from.scale;
  for (size_t i = 0; i < kGroup; ++i) {
    const unsigned digit = from.Digit(first + i);
    block.multipliers[i / 16][output] = from.multipliers[(first + i) / 16];
    ByteOf(block.nibbles, output, i % 16) |= (digit & 15) << (4 * (i / 16));
    block.tops[i / 16][output * kQuad + i % kQuad] |= (digit >> 4) << (2 * (i % 16 / kQuad));
  }
}

template <typename Block>
int NibbleOf(const Block& block, size_t output, size_t input) {
  return ByteOf(block.nibbles, output, input % 16) >> (4 * (input / 16)) & 15;
}

// A weight, in units of its block's scale.
int Unscaled(const Q4Block& block, size_t output, size_t input) {
  return NibbleOf(block, output, input) - 8;
}

int Unscaled(const Q8Block& block, size_t output, size_t input) {
  return block.pairs[input / 2][2 * output + input % 2];
}

int Unscaled(const Q6Block& block, size_t output, size_t input) {
  const int top =
      block.tops[input / 16][output * kQuad + input % kQuad] >> (2 * (input % 16 / kQuad));
  return block.multipliers[input / 16][output] *
         (NibbleOf(block, output, input) + 16 * (top & 3) - 32);
}

template <typename T>
constexpr bool kIsFloat = std::is_same_v<T, float> || std::is_same_v<T, Half>;

Matrix::Storage Allocate(ggml_type type, size_t panels, size_t inputs) {
  const size_t blocks = panels * (inputs / kGroup);
  switch (type) {
    case GGML_TYPE_F16:
      return std::vector<Half>(panels * inputs * kPanel);
    case GGML_TYPE_Q4_0:
      return std::vector<Q4Block>(blocks);
    case GGML_TYPE_Q8_0:
      return std::vector<Q8Block>(blocks);
    case GGML_TYPE_Q6_K:
      return std::vector<Q6Block>(blocks);
    default:
      return std::vector<float>(panels * inputs * kPanel);
  }
}

}  // namespace

bool Matrix::Supports(ggml_type type) {
  return type == GGML_TYPE_F32 || type == GGML_TYPE_F16 || type == GGML_TYPE_Q4_0 ||
         type == GGML_TYPE_Q8_0 || type == GGML_TYPE_Q6_K;
}

Matrix::Matrix(ggml_type type, size_t outputs, size_t inputs)
    : type_(type), outputs_(outputs), inputs_(inputs), storage_(Allocate(type, panels(), inputs)) {
  assert(Supports(type) && inputs % ggml_blck_size(type) == 0);
}

void Matrix::SetRows(size_t first, std::span<const std::byte> rows) {
  const size_t row_bytes = ggml_row_size(type_, static_cast<int64_t>(inputs_));
  const auto set = [&]<typename T>(std::vector<T>& storage) {
    for (size_t row = first; row < first + rows.size() / row_bytes; ++row) {
      const std::byte* from = &rows[(row - first) * row_bytes];
      T* panel = &storage[row / kPanel * (storage.size() / panels())];
      if constexpr (kIsFloat<T>) {
        for (size_t i = 0; i < inputs_; ++i) panel[i * kPanel + row % kPanel] = ReadAs<T>(from, i);
      } else {
        for (size_t i = 0; i < inputs_ / kGroup; ++i) Pack(from, i, row % kPanel, panel[i]);
      }
    }
  };
  std::visit(set, storage_);
}

void Matrix::AddRowTo(size_t row, std::span<float> sum) const {
  const auto add = [&]<typename T>(const std::vector<T>& storage) {
    const T* panel = &storage[row / kPanel * (storage.size() / panels())];
    const size_t output = row % kPanel;
    if constexpr (kIsFloat<T>) {
      for (size_t i = 0; i < inputs_; ++i) {
        sum[i] += hwy::ConvertScalarTo<float>(panel[i * kPanel + output]);
      }
    } else {
      for (size_t group = 0; group < inputs_ / kGroup; ++group) {
        const float scale = hwy::F32FromF16(panel[group].scales[output]);
        for (size_t i = 0; i < kGroup; ++i) {
          sum[group * kGroup + i] += scale * static_cast<float>(Unscaled(panel[group], output, i));
        }
      }
    }
  };
  std::visit(add, storage_);
}

}  // namespace joust::cpu
