// Products of a prompt with quantized weights, in bfloat16. Highway includes this once for each
// target.
#if defined(JOUST_ENGINE_CPU_AMX_PROMPT_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef JOUST_ENGINE_CPU_AMX_PROMPT_PRODUCT_INL_H
#undef JOUST_ENGINE_CPU_AMX_PROMPT_PRODUCT_INL_H
#else
#define JOUST_ENGINE_CPU_AMX_PROMPT_PRODUCT_INL_H
#endif

#include "runtime/backends/cpu/amx/bf16-inl.h"
#include "runtime/backends/cpu/unpack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace joust::runtime::cpu::HWY_NAMESPACE {

// A ByteBlock in the form of the other types, with signed digits.
template <ByteBlock Block>
HWY_INLINE void Unpack(const Block& block, size_t group, size_t output, size_t v,
                       UnpackedWithOffset<4>& to) {
  JOUST_UNROLL for (size_t quad = 0; quad < kQuads; ++quad) {
    to.digits[quad][v] = SignedBytesOf(block, group, quad, output);
  }
  SetScale(to, v, ScalesOf(block, group, output), hn::Zero(kF32));
}

// Input `i` of each lane's quad, times 2^24: one shuffle moves it to the top byte.
HWY_INLINE Floats RaisedDigit(Bytes quads, size_t i) {
  const hn::ScalableTag<uint32_t> words;
  const auto index = hn::Add(hn::ShiftLeft<26>(hn::Dup128VecFromValues(words, 0, 1, 2, 3)),
                             hn::Set(words, static_cast<uint32_t>(i << 24 | 0x808080)));
  return hn::ConvertTo(kF32,
                       hn::BitCast(kI32, hn::TableLookupBytesOr0(quads, hn::BitCast(kU8, index))));
}

// One group of a block, dequantized.
template <typename Block>
HWY_INLINE void Expand(const Block& block, size_t group, Bf16Block& to) {
  using Unpacked = decltype(UnpackedFormOf(block));
  for (size_t output = 0; output < kPanel; output += kLanes) {
    Unpacked from;
    Unpack(block, group, output, 0, from);
    const auto weight = [&](size_t input) HWY_ATTR {
      const Floats scale = from.scales[input * Unpacked::kParts / kGroup][0];
      const Floats offset = Unpacked::kZero == ZeroPoint::kAt32
                                ? hn::Mul(scale, hn::Set(kF32, -Q6Block::kZero))
                                : from.offsets[0];
      return hn::MulAdd(RaisedDigit(from.digits[input / kQuad][0], input % kQuad),
                        hn::Mul(scale, hn::Set(kF32, 0x1p-24F)), offset);
    };
    JOUST_UNROLL for (size_t p = 0; p < kPairs; ++p) {
      StorePairs(weight(p), weight(p + kPairs), &to.pairs[p][output]);
    }
  }
}

// A stretch of one panel is expanded once, and stays in the first-level cache while all strips
// pass. The same stretch of the activations stays in the second while the panels pass.
template <typename Tiles, typename Block>
HWY_NOINLINE HWY_FLATTEN void MultiplyStretches(Rows<const Block> panels, size_t count,
                                                const Activations& in, float* sums) {
  constexpr size_t kUsualGroups = 16;
  std::array<Bf16Block, kUsualGroups * 3 / 2> expanded;
  const size_t blocks = panels.stride;
  const size_t stretches = (blocks * Block::kGroups + kUsualGroups / 2) / kUsualGroups;
  const size_t depth = hwy::DivCeil(blocks, std::max<size_t>(stretches, 1));
  const size_t strips = hwy::DivCeil(in.count, kStrip);
  const size_t fetched_lines = hwy::DivCeil(sizeof(Block) / Block::kGroups, strips * kCacheLine);

  StripSums<Tiles> tiles;
  for (size_t first = 0; first < blocks; first += depth) {
    const size_t groups = std::min(depth, blocks - first) * Block::kGroups;
    const Bf16Group* rows = in.bf16 + first * Block::kGroups * in.count;
    for (size_t panel = 0; panel < count; ++panel) {
      for (size_t g = 0; g < groups; ++g) {
        Expand(panels[panel][first + g / Block::kGroups], g % Block::kGroups, expanded[g]);
      }
      const Block* upcoming =
          panel + 1 < count ? panels[panel + 1] + first : panels[0] + first + depth;
      for (size_t strip = 0, line = 0; strip < strips; ++strip) {
        const Rows<float> strip_sums{sums + (panel * strips + strip) * kStrip * kPanel, kPanel};
        tiles.Load(strip_sums);
        for (size_t g = 0; g < groups; ++g) {
          tiles.Add(rows + g * in.count + strip * kStrip, &expanded[g]);
          for (size_t i = 0; i < fetched_lines; ++i) Fetch(upcoming, kCacheLine * line++);
        }
        tiles.Store(strip_sums);
      }
    }
  }
}

template <typename Tiles>
void MultiplyPrompt(const Matrix& matrix, PanelRange panels, const Activations& in, float* sums) {
  const size_t blocks = matrix.blocks_per_panel();
  const auto multiply = [&]<typename Block>(const std::vector<Block>& storage) HWY_ATTR {
    if constexpr (requires { Block::kGroups; }) {
      MultiplyStretches<Tiles, Block>({&storage[panels.first * blocks], blocks}, panels.count, in,
                                      sums);
    }
  };
  std::visit(multiply, matrix.storage());
}

}  // namespace joust::runtime::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
