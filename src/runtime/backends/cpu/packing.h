// Moves weights from ggml's blocks, as they lie in a GGUF file, into ours, and reads them back.
//
// Pack() copies one of ggml's blocks to one output of ours, which must be zero there. WeightOf()
// gives one weight of that output, and ScaleOf() the scale of a ByteBlock's group.
#pragma once

#include <ggml.h>

#include <cstring>
#include <span>
#include <utility>

#include "runtime/backends/cpu/layout.h"

namespace joust::runtime::cpu {

// Outside the kernels, the compiler's own conversion is a slow call into libgcc.
inline float FloatOf(Half half) { return ggml_fp16_to_fp32(hwy::BitCastScalar<ggml_fp16_t>(half)); }

// Reads the fields of one of ggml's blocks in order.
class BlockReader {
 public:
  explicit BlockReader(const std::byte* block) : next_(block) {}

  template <typename T>
  T Take() {
    T value{};
    hwy::CopyBytes(std::exchange(next_, next_ + sizeof(T)), &value, sizeof(T));
    return value;
  }

  template <size_t kSize>
  std::array<uint8_t, kSize> TakeBytes() {
    return Take<std::array<uint8_t, kSize>>();
  }

 private:
  const std::byte* next_;
};

// ---- Digits

// Four bytes, one for each input of a quad, are handled as a word.
inline constexpr uint32_t kEachByte = 0x01010101;

inline uint32_t WordAt(std::span<const uint8_t> bytes, size_t at) {
  uint32_t word = 0;
  std::memcpy(&word, &bytes[at], sizeof(word));
  return word;
}

// Takes each digit's low four bits from the bottom of its byte of `low`, and the others likewise
// from `top`.
template <size_t kBits>
void SetQuad(Digits<kBits>& digits, size_t output, size_t quad, uint32_t low, uint32_t top) {
  const auto merge = [output](QuadBytes& plane, uint32_t bits) {
    bits |= WordAt(plane, output * kQuad);
    std::memcpy(&plane[output * kQuad], &bits, sizeof(bits));
  };
  merge(digits.planes[quad % 4], (low & 15 * kEachByte) << (quad / 4 * 4));
  if constexpr (kBits > 4) {
    constexpr uint32_t kMask = ((1 << Digits<kBits>::kTopBits) - 1) * kEachByte;
    merge(digits.planes[digits.TopPlane(quad)], (top & kMask) << digits.TopShift(quad));
  }
}

template <size_t kBits>
float DigitOf(const Digits<kBits>& digits, size_t output, size_t input) {
  const size_t quad = input % kGroup / kQuad;
  const size_t at = output * kQuad + input % kQuad;
  const unsigned nibble = digits.planes[quad % 4][at] >> (quad / 4 * 4) & 15;
  if constexpr (kBits > 4) {
    const unsigned top = digits.planes[digits.TopPlane(quad)][at] >> digits.TopShift(quad);
    return static_cast<float>((top << 4 | nibble) % (1 << kBits));
  }
  return static_cast<float>(nibble);
}

// The digits of Q4_0, Q4_1, Q5_0, Q5_1 and IQ4: a word of fifth bits if they have any, then
// nibbles.
template <size_t kBits>
void PackGroup(BlockReader& from, size_t output, Digits<kBits>& digits) {
  const uint32_t fifths = kBits == 5 ? from.Take<uint32_t>() : 0;
  const auto nibbles = from.TakeBytes<kGroup / 2>();
  constexpr uint32_t kBitsToBytes = 1 | 1 << 7 | 1 << 14 | 1 << 21;
  for (size_t quad = 0; quad < kQuads; ++quad) {
    SetQuad(digits, output, quad, WordAt(nibbles, quad % 4 * kQuad) >> (quad / 4 * 4),
            (fifths >> (quad * kQuad) & 15) * kBitsToBytes);
  }
}

// ---- F32, F16 and BF16

template <typename T>
void Pack(const std::byte* bytes, size_t output, FloatBlock<T>& block) {
  block.weights[output] = BlockReader(bytes).Take<T>();
}

template <typename T>
float WeightOf(const FloatBlock<T>& block, size_t output, size_t /*input*/) {
  return hwy::ConvertScalarTo<float>(block.weights[output]);
}

// ---- Q4_0 and Q5_0

template <size_t kBits>
void Pack(const std::byte* bytes, size_t output, CentredBlock<kBits>& block) {
  BlockReader from(bytes);
  block.scales[output] = from.Take<Half>();
  PackGroup(from, output, block.digits[0]);
}

template <size_t kBits>
float WeightOf(const CentredBlock<kBits>& block, size_t output, size_t input) {
  return FloatOf(block.scales[output]) * (DigitOf(block.digits[0], output, input) - block.kZero);
}

// ---- Q4_1 and Q5_1

template <size_t kBits>
void Pack(const std::byte* bytes, size_t output, OffsetBlock<kBits>& block) {
  BlockReader from(bytes);
  block.scales[output] = from.Take<Half>();
  block.offsets[output] = from.Take<Half>();
  PackGroup(from, output, block.digits[0]);
}

template <size_t kBits>
float WeightOf(const OffsetBlock<kBits>& block, size_t output, size_t input) {
  return FloatOf(block.scales[output]) * DigitOf(block.digits[0], output, input) +
         FloatOf(block.offsets[output]);
}

// ---- Q4_K and Q5_K

template <size_t kBits>
void Pack(const std::byte* bytes, size_t output, KBlock<kBits>& block) {
  BlockReader from(bytes);
  block.scales[output] = from.Take<Half>();
  block.steps[output] = from.Take<Half>();
  // Sixteen numbers of six bits. The later four groups' lie in the spare bits and the last bytes.
  const auto packed = from.TakeBytes<12>();
  for (size_t i = 0; i < 4; ++i) {
    block.multipliers[i][output] = packed[i] & 63;
    block.minima[i][output] = packed[i + 4] & 63;
    block.multipliers[i + 4][output] = packed[i] >> 6 << 4 | (packed[i + 8] & 15);
    block.minima[i + 4][output] = packed[i + 4] >> 6 << 4 | packed[i + 8] >> 4;
  }
  const auto fifths = kBits == 5 ? from.TakeBytes<kGroup>() : std::array<uint8_t, kGroup>{};
  const auto nibbles = from.TakeBytes<4 * kGroup>();
  for (size_t group = 0; group < block.kGroups; ++group) {
    for (size_t quad = 0; quad < kQuads; ++quad) {
      SetQuad(block.digits[group], output, quad,
              WordAt(nibbles, group / 2 * kGroup + quad * kQuad) >> (group % 2 * 4),
              WordAt(fifths, quad * kQuad) >> group);
    }
  }
}

template <size_t kBits>
float WeightOf(const KBlock<kBits>& block, size_t output, size_t input) {
  const size_t group = input / kGroup;
  return FloatOf(block.scales[output]) * block.multipliers[group][output] *
             DigitOf(block.digits[group], output, input) -
         FloatOf(block.steps[output]) * block.minima[group][output];
}

// ---- Q6_K

inline void Pack(const std::byte* bytes, size_t output, Q6Block& block) {
  BlockReader from(bytes);
  const auto nibbles = from.TakeBytes<4 * kGroup>();
  const auto tops = from.TakeBytes<2 * kGroup>();
  for (PerOutput<int8_t>& multipliers : block.multipliers)
    multipliers[output] = from.Take<int8_t>();
  block.scales[output] = from.Take<Half>();
  for (size_t group = 0; group < Q6Block::kGroups; ++group) {
    const size_t half = group / 4;
    const size_t within = group % 4;
    for (size_t quad = 0; quad < kQuads; ++quad) {
      SetQuad(block.digits[group], output, quad,
              WordAt(nibbles, (2 * half + within % 2) * kGroup + quad * kQuad) >> (within / 2 * 4),
              WordAt(tops, half * kGroup + quad * kQuad) >> (2 * within));
    }
  }
}

inline float WeightOf(const Q6Block& block, size_t output, size_t input) {
  return FloatOf(block.scales[output]) * static_cast<float>(block.multipliers[input / 16][output]) *
         (DigitOf(block.digits[input / kGroup], output, input) - Q6Block::kZero);
}

// ---- Q8_0

inline void Pack(const std::byte* bytes, size_t output, Q8Block& block) {
  BlockReader from(bytes);
  block.scales[output] = from.Take<Half>();
  for (auto& quad : block.quads) {
    std::memcpy(&quad[output * kQuad], from.TakeBytes<kQuad>().data(), kQuad);
  }
}

inline float ScaleOf(const Q8Block& block, size_t output, size_t /*group*/) {
  return FloatOf(block.scales[output]);
}

inline float WeightOf(const Q8Block& block, size_t output, size_t input) {
  return ScaleOf(block, output, 0) *
         static_cast<float>(block.quads[input / kQuad][output * kQuad + input % kQuad]);
}

// ---- IQ4_NL and IQ4_XS

inline void Pack(const std::byte* bytes, size_t output, Iq4Block& block) {
  BlockReader from(bytes);
  block.scales[output] = from.Take<Half>();
  PackGroup(from, output, block.digits[0]);
}

inline void Pack(const std::byte* bytes, size_t output, Iq4KBlock& block) {
  BlockReader from(bytes);
  block.scales[output] = from.Take<Half>();
  const auto tops = from.Take<uint16_t>();
  const auto nibbles = from.Take<uint32_t>();
  for (size_t group = 0; group < Iq4KBlock::kGroups; ++group) {
    const unsigned multiplier = (tops >> (2 * group) & 3U) << 4 | (nibbles >> (4 * group) & 15U);
    block.multipliers[group][output] = static_cast<int8_t>(multiplier - 32);
    PackGroup(from, output, block.digits[group]);
  }
}

inline float ScaleOf(const Iq4Block& block, size_t output, size_t /*group*/) {
  return FloatOf(block.scales[output]);
}

inline float ScaleOf(const Iq4KBlock& block, size_t output, size_t group) {
  return FloatOf(block.scales[output]) * static_cast<float>(block.multipliers[group][output]);
}

template <ByteBlock Block>
float WeightOf(const Block& block, size_t output, size_t input) {
  const size_t group = input / kGroup;
  const auto digit = static_cast<size_t>(DigitOf(block.digits[group], output, input));
  return ScaleOf(block, output, group) * static_cast<float>(kIq4Values[digit]);
}

}  // namespace joust::runtime::cpu
