// How weights and activations lie in memory for the kernels.
//
// A matrix is cut into panels of 32 outputs, and a quantized panel into groups of 32 inputs. A
// group holds four consecutive inputs, a quad, of each output side by side. One
// broadcast of 32 bits of activations then feeds a whole vector of outputs, and no sum ever runs
// across lanes. The weights' layout is the same for every instruction set.
#pragma once

#include <hwy/base.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace joust::runtime::cpu {

using Half = hwy::float16_t;

inline constexpr size_t kPanel = 32;  // Outputs.
inline constexpr size_t kGroup = 32;  // Inputs.
inline constexpr size_t kQuad = 4;
inline constexpr size_t kQuads = kGroup / kQuad;
inline constexpr size_t kPairs = kGroup / 2;
inline constexpr size_t kLongestBlock = 8 * kGroup;  // Inputs.
inline constexpr size_t kCacheLine = 64;

template <typename T>
using PerOutput = std::array<T, kPanel>;

// Byte 4 * output + i belongs to input i of the quad.
using QuadBytes = std::array<uint8_t, kPanel * kQuad>;

// A group's weights as unsigned digits of 4, 5 or 6 bits. The low four bits of quad q are in the
// low halves of planes[q], and those of q + 4 in the high. The top bits of one quad after another
// fill the bytes of the other planes, from bit 0 up.
template <size_t kBits>
struct alignas(kCacheLine) Digits {
  static constexpr size_t kTopBits = kBits - 4;
  static constexpr size_t TopPlane(size_t quad) { return 4 + kTopBits * quad / 8; }
  static constexpr int TopShift(size_t quad) { return kTopBits * quad % 8; }

  std::array<QuadBytes, kBits> planes;
};

// A block is one of ggml's for each output of a panel. It spans kGroups groups.

// Q4_0 and Q5_0: weight = scale * (digit - kZero)
template <size_t kBits>
struct CentredBlock {
  static constexpr size_t kGroups = 1;
  static constexpr int kZero = 1 << (kBits - 1);
  std::array<Digits<kBits>, kGroups> digits;
  PerOutput<Half> scales;
};

// Q4_1 and Q5_1: weight = scale * digit + offset
template <size_t kBits>
struct OffsetBlock {
  static constexpr size_t kGroups = 1;
  std::array<Digits<kBits>, kGroups> digits;
  PerOutput<Half> scales, offsets;
};

// Q4_K and Q5_K: weight = scale * its group's multiplier * digit - step * its group's minimum
template <size_t kBits>
struct KBlock {
  static constexpr size_t kGroups = 8;
  PerOutput<Half> scales, steps;
  std::array<PerOutput<uint8_t>, kGroups> multipliers, minima;
  std::array<Digits<kBits>, kGroups> digits;
};

// Q6_K: weight = scale * the multiplier of its 16 inputs * (digit - kZero)
struct Q6Block {
  static constexpr size_t kGroups = 8;
  static constexpr int kZero = 32;
  PerOutput<Half> scales;
  std::array<PerOutput<int8_t>, 2 * kGroups> multipliers;
  std::array<Digits<6>, kGroups> digits;
};

// Q8_0: weight = scale * byte. Byte 4 * output + i of a quad belongs to its input i.
struct alignas(kCacheLine) Q8Block {
  static constexpr size_t kGroups = 1;
  std::array<std::array<int8_t, kPanel * kQuad>, kQuads> quads;
  PerOutput<Half> scales;
};

// The values that the digits of IQ4_NL and IQ4_XS stand for.
alignas(16) inline constexpr std::array<int8_t, 16> kIq4Values{
    -127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

// IQ4_NL: weight = scale * the digit's value
struct Iq4Block {
  static constexpr size_t kGroups = 1;
  std::array<Digits<4>, kGroups> digits;
  PerOutput<Half> scales;
};

// IQ4_XS: weight = scale * its group's multiplier * the digit's value
struct Iq4KBlock {
  static constexpr size_t kGroups = 8;
  PerOutput<Half> scales;
  std::array<PerOutput<int8_t>, kGroups> multipliers;
  std::array<Digits<4>, kGroups> digits;
};

// Its weights take the whole range of a byte. Activations of 8 bits would add twice Q8_0's own
// error, and overflow AVX2's products of bytes. So both sides are rounded to shorts.
template <typename Block>
concept ByteBlock =
    std::same_as<Block, Q8Block> || std::same_as<Block, Iq4Block> || std::same_as<Block, Iq4KBlock>;

// F32, F16 and BF16: the weights of one input.
template <typename T>
struct alignas(kCacheLine) FloatBlock {
  PerOutput<T> weights;
};

// 32 activations for weights that are digits: value = scale * byte.
//
// Digits are unsigned, so a sum starts from minus their zero point times the sum of the bytes. Only
// the instruction set that wrote a start knows its form.
struct ByteGroup {
  std::array<int8_t, kGroup> bytes;
  float scale;
  float total;                     // Of the values.
  int32_t less_8;                  // Over the whole group.
  std::array<int32_t, 2> less_32;  // Over each half.
};

// A product of shorts has one scale for a whole row of either side, so its sums are exact integers
// from the first input to the last. The scales keep each row's Euclidean length below the root of
// 2^31. By the Cauchy-Schwarz inequality no result can then overflow, however long the rows are.
inline constexpr float kLongestShorts = 46'340;
// A weight plus an activation is still a short.
inline constexpr float kLargestShortWeight = 8'191;
inline constexpr float kLargestShortActivation = 24'575;

// The finest scale for a row of `size` values. Rounding may move each of them by up to 1.
inline float ShortScale(float sum_of_squares, float largest, float largest_short, size_t size) {
  constexpr float kSummingError = 1.001F;
  const float longest = kLongestShorts / kSummingError - std::sqrt(static_cast<float>(size));
  return std::max({std::sqrt(sum_of_squares) / longest, largest / largest_short, 1e-30F});
}

// Four inputs of a panel, as two pairs. Short 2 * output + i is the pair's input i. Weights take
// this form only while they are multiplied. The attention cache always has it.
struct alignas(kCacheLine) ShortQuad {
  std::array<std::array<int16_t, 2 * kPanel>, 2> pairs;
};

// Of one row of activations in shorts: value = scale * short.
struct ShortRow {
  float scale;
  int32_t own_products;  // What Winograd's sums hold of the activations times each other.
};

// AMX takes so many rows at a time.
inline constexpr size_t kStrip = 32;

// Pair p of a group is its inputs p and p + 16 in bfloat16, with the first in the low bits.
using Bf16Pair = int32_t;

// 32 activations.
struct alignas(kCacheLine) Bf16Group {
  std::array<Bf16Pair, kPairs> pairs;
};

// One group of a panel. Weights, keys and values take this form only while they are multiplied.
struct alignas(kCacheLine) Bf16Block {
  std::array<PerOutput<Bf16Pair>, kPairs> pairs;
};

// Tokens in one block of the attention cache.
inline constexpr size_t kBlockTokens = 64;

// One head's keys and values in a block are shorts, with a scale for each token.
struct alignas(kCacheLine) TokenScales {
  std::array<float, kBlockTokens> keys, values;
};

}  // namespace joust::runtime::cpu
