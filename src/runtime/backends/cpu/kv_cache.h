// The keys and values of open sequences, in blocks that sequences share.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "runtime/backends/cpu/kernels.h"

namespace joust::runtime::cpu {

inline constexpr size_t kLargestHead = 1024;

struct AttentionShape {
  size_t layers = 0;
  size_t heads = 0;
  size_t kv_heads = 0;
  size_t head_size = 0;

  size_t padded_head() const { return hwy::RoundUpTo(head_size, kPanel); }
  size_t key_quads() const { return hwy::DivCeil(head_size, kQuad); }  // In a panel.
  size_t head_quads() const {
    return kBlockTokens / kPanel * key_quads() + padded_head() / kPanel * (kBlockTokens / kQuad);
  }
  size_t block_bytes() const {
    return layers * kv_heads * (head_quads() * sizeof(ShortQuad) + sizeof(TokenScales));
  }
};

// All layers' keys and values for kBlockTokens positions.
class KvBlock {
 public:
  explicit KvBlock(const AttentionShape& shape)
      : shape_(shape),
        scales_(shape.layers * shape.kv_heads),
        quads_(scales_.size() * shape.head_quads()) {}

  CachedHead Head(size_t layer, size_t head) const;

  // Takes one token's keys and values for all heads of a layer.
  void Write(const Kernels& kernels, size_t layer, size_t slot, std::span<const float> keys,
             std::span<const float> values);

 private:
  template <typename Quad>
  std::pair<Rows<Quad>, Rows<Quad>> KeysAndValues(Quad* all, size_t index) const {
    const Rows<Quad> keys{all + index * shape_.head_quads(), shape_.key_quads()};
    return {keys, {keys[kBlockTokens / kPanel], kBlockTokens / kQuad}};
  }

  AttentionShape shape_;
  std::vector<TokenScales> scales_;  // Of each head of each layer.
  std::vector<ShortQuad> quads_;
};

// A copy shares every block. Block i always holds the positions from i * kBlockTokens, however the
// sequence was chunked or forked, so results do not depend on either.
struct KvSequence {
  std::vector<std::shared_ptr<KvBlock>> blocks;
  size_t length = 0;

  KvSequence First(size_t tokens) const;  // All of it, if it has no more.
};

// Hands out blocks and takes them back. It must outlive them. Not thread-safe.
class KvPool {
 public:
  explicit KvPool(const AttentionShape& shape) : shape_(shape) {}

  // Makes `tokens` more positions writable, copying a last block that is shared and not yet full.
  void Extend(KvSequence& sequence, size_t tokens);

 private:
  std::shared_ptr<KvBlock> Take();

  AttentionShape shape_;
  std::vector<std::unique_ptr<KvBlock>> idle_;
};

}  // namespace joust::runtime::cpu
