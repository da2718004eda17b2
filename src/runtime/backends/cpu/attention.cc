#include "runtime/backends/cpu/attention.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace joust::runtime::cpu {
namespace {

// Queries in one task. Their scores and sums stay in the first-level cache beside a block.
constexpr size_t kTaskQueries = 48;

// Some rows' attention through one key-value head. Query `row * group + i` is head i of its group.
class HeadTask {
 public:
  HeadTask(const Kernels& kernels, const AttentionLayer& layer, size_t head,
           std::span<const Slot> slots)
      : kernels_(kernels),
        shape_(layer.shape),
        layer_(layer),
        head_(head),
        group_(shape_.heads / shape_.kv_heads),
        slots_(slots),
        states_(slots.size() * group_),
        width_(shape_.padded_head()),
        shorts_(states_.size() * width_),
        mixes_(states_.size() * width_) {}

  void Run(Rows<const float> queries, Rows<float> out) {
    const size_t size = shape_.head_size;
    const auto column = [&](size_t query) { return (head_ * group_ + query % group_) * size; };
    for (size_t q = 0; q < states_.size(); ++q) {
      states_[q].scale =
          kernels_.round_head({queries[q / group_] + column(q), size}, &shorts_[q * width_]) /
          std::sqrt(static_cast<float>(size));
    }
    const size_t reach = std::ranges::max(slots_, {}, &Slot::visible).visible;
    for (size_t index = 0; index * kBlockTokens < reach; ++index) {
      for (size_t begin = 0, end = 0; begin < slots_.size(); begin = end) {
        const KvBlock* block = BlockOf(begin, index);
        while (end < slots_.size() && BlockOf(end, index) == block) ++end;
        if (block != nullptr) Visit(*block, index, begin, end);
      }
    }
    for (size_t q = 0; q < states_.size(); ++q) {
      kernels_.scale(&mixes_[q * width_], 1 / states_[q].softmax.Sum(),
                     {out[q / group_] + column(q), size});
    }
  }

 private:
  // Null if the row sees nothing of it.
  const KvBlock* BlockOf(size_t row, size_t index) const {
    const Slot& slot = slots_[row];
    const bool seen = index * kBlockTokens < slot.visible && HiddenIn(row, index) < kBlockTokens;
    return seen ? slot.sequence->blocks[index].get() : nullptr;
  }

  // How many positions, from the block's first on, the window has left behind.
  size_t HiddenIn(size_t row, size_t index) const {
    const size_t first = layer_.FirstSeen(slots_[row]);
    return first - std::min(first, index * kBlockTokens);
  }

  size_t VisibleIn(size_t row, size_t index) const {
    return std::min(kBlockTokens, slots_[row].visible - index * kBlockTokens);
  }

  void Visit(const KvBlock& block, size_t index, size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      for (QueryState& query : std::span(states_).subspan(row * group_, group_)) {
        query.first = static_cast<int32_t>(HiddenIn(row, index));
        query.end = static_cast<int32_t>(VisibleIn(row, index));
      }
    }
    const KvBlock* next = BlockOf(end % slots_.size(), index + end / slots_.size());
    const Queries queries{
        end * group_, {shorts_.data(), width_}, states_.data(), {mixes_.data(), width_}};
    kernels_.attend(queries.From(begin * group_), block.Head(layer_.index, head_),
                    (next != nullptr ? *next : block).Head(layer_.index, head_));
  }

  const Kernels& kernels_;
  const AttentionShape& shape_;
  const AttentionLayer& layer_;
  size_t head_;
  size_t group_;
  std::span<const Slot> slots_;
  std::vector<QueryState> states_;
  size_t width_;
  std::vector<int16_t> shorts_;
  hwy::AlignedVector<float> mixes_;
};

}  // namespace

void Attend(const Kernels& kernels, ThreadPool& pool, const AttentionLayer& layer,
            std::span<const Slot> slots, Rows<const float> queries, Rows<float> out) {
  const AttentionShape& shape = layer.shape;
  // A small batch is split just enough to give each thread the same number of tasks.
  const size_t even_split = pool.threads() / std::gcd(pool.threads(), shape.kv_heads);
  const size_t rows = std::min(hwy::DivCeil(slots.size(), even_split),
                               hwy::DivCeil(kTaskQueries, shape.heads / shape.kv_heads));
  const size_t tiles = hwy::DivCeil(slots.size(), rows);
  pool.Run(tiles * shape.kv_heads, [&](size_t task) {
    const size_t first = task % tiles * rows;
    HeadTask(kernels, layer, task / tiles,
             slots.subspan(first, std::min(rows, slots.size() - first)))
        .Run(queries.From(first), out.From(first));
  });
}

}  // namespace joust::runtime::cpu
