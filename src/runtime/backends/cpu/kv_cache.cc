#include "runtime/backends/cpu/kv_cache.h"

#include <algorithm>
#include <cstring>

namespace joust::runtime::cpu {

CachedHead KvBlock::Head(size_t layer, size_t head) const {
  const size_t index = layer * shape_.kv_heads + head;
  const auto [keys, values] = KeysAndValues(quads_.data(), index);
  return {keys, values, shape_.padded_head() / kPanel, &scales_[index]};
}

void KvBlock::Write(const Kernels& kernels, size_t layer, size_t slot, std::span<const float> keys,
                    std::span<const float> values) {
  const size_t size = shape_.head_size;
  std::array<int16_t, kLargestHead + 1> shorts;
  shorts[size] = 0;
  for (size_t head = 0; head < shape_.kv_heads; ++head) {
    const size_t index = layer * shape_.kv_heads + head;
    const auto [key_panels, value_panels] = KeysAndValues(quads_.data(), index);

    scales_[index].keys[slot] = kernels.round_head(keys.subspan(head * size, size), shorts.data());
    ShortQuad* quads = key_panels[slot / kPanel];
    for (size_t i = 0; i < size; i += 2) {
      std::memcpy(&quads[i / kQuad].pairs[i / 2 % 2][slot % kPanel * 2], &shorts[i],
                  2 * sizeof(int16_t));
    }

    scales_[index].values[slot] =
        kernels.round_head(values.subspan(head * size, size), shorts.data());
    for (size_t first = 0; first < size; first += kPanel) {
      int16_t* line = &value_panels[first / kPanel][slot / kQuad].pairs[slot / 2 % 2][slot % 2];
      for (size_t i = 0; i < std::min(kPanel, size - first); ++i) line[2 * i] = shorts[first + i];
    }
  }
}

KvSequence KvSequence::First(size_t tokens) const {
  tokens = std::min(tokens, length);
  return {{std::from_range, std::span(blocks).first(hwy::DivCeil(tokens, kBlockTokens))}, tokens};
}

void KvPool::Extend(KvSequence& sequence, size_t tokens) {
  if (sequence.length % kBlockTokens != 0 && sequence.blocks.back().use_count() > 1) {
    std::shared_ptr<KvBlock> own = Take();
    *own = *sequence.blocks.back();
    sequence.blocks.back() = std::move(own);
  }
  sequence.length += tokens;
  while (sequence.blocks.size() * kBlockTokens < sequence.length) sequence.blocks.push_back(Take());
}

std::shared_ptr<KvBlock> KvPool::Take() {
  if (idle_.empty()) idle_.push_back(std::make_unique<KvBlock>(shape_));
  KvBlock* block = idle_.back().release();
  idle_.pop_back();
  return {block, [this](KvBlock* returned) { idle_.emplace_back(returned); }};
}

}  // namespace joust::runtime::cpu
