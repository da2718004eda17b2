// How weights and activations lie in memory for the kernels.
//
// A matrix is cut into panels of 16 outputs, and a quantized panel into blocks of 32 inputs. A
// block holds a few consecutive inputs (a quad, or a pair) of each output side by side. One
// broadcast of 32 bits of activations then feeds a whole vector of outputs, and no sum ever runs
// across lanes. The layout is the same for every instruction set.
#pragma once

#include <hwy/base.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace joust::cpu {

using Half = hwy::float16_t;

inline constexpr size_t kPanel = 16;  // Outputs.
inline constexpr size_t kGroup = 32;  // Inputs.
inline constexpr size_t kQuad = 4;
inline constexpr size_t kQuads = kGroup / kQuad;
inline constexpr size_t kPairs = kGroup / 2;

// Byte 4 * output + i belongs to input i of the quad.
using QuadBytes = std::array<uint8_t, kPanel * kQuad>;

// weight = scale * (digit - 8). Quad q is in the low halves of nibbles[q], and q + 4 in the high.
struct Q4Block {
  std::array<QuadBytes, 4> nibbles;
  std::array<Half, kPanel> scales;
};

// weight = scale * byte. Byte 2 * output + i of a pair belongs to its input i.
struct Q8Block {
  std::array<std::array<int8_t, kPanel * 2>, kPairs> pairs;
  std::array<Half, kPanel> scales;
};

// weight = scale * multiplier of its 16 inputs * (digit - 32). The low four bits lie as in Q4Block,
// and the top two of quad q at bit 2 * (q % 4) of tops[q / 4].
struct Q6Block {
  std::array<QuadBytes, 4> nibbles;
  std::array<QuadBytes, 2> tops;
  std::array<std::array<int8_t, kPanel>, 2> multipliers;
  std::array<Half, kPanel> scales;
};

// 32 activations for Q4Block and Q6Block: value = scale * byte.
//
// The kernels multiply unsigned digits and sum in two 16-bit lanes, one for the first two inputs of
// every quad and one for the last two. A lane starts from minus the digits' zero point times the
// sum of its activations, which leaves the signed product, and that always fits.
struct ByteGroup {
  using Start = std::array<int16_t, 2>;

  std::array<int8_t, kGroup> bytes;
  float scale;
  Start less_8;                  // Over the whole group.
  std::array<Start, 2> less_32;  // Over each half.
};

// 32 activations for Q8Block: value = scale * short. Rounding them to 8 bits would add twice the
// error that the weights have, and save no time: two full bytes overflow the 16-bit sums.
struct ShortGroup {
  std::array<int16_t, kGroup> shorts;
  float scale;
};

// Tokens in one block of the attention cache.
inline constexpr size_t kBlockTokens = 64;

}  // namespace joust::cpu
