#include "runtime/backends/cpu/amx/attention.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "runtime/backends/cpu/amx/kernels.h"

namespace joust::runtime::cpu {
namespace {

// Positions in one step of the softmax. A strip's scores for them fit in the first-level cache.
constexpr size_t kPageTokens = 4 * kBlockTokens;
constexpr size_t kPageGroups = kPageTokens / kGroup;

// A page's keys and values for one head, and one strip's scores and weights.
class Page {
 public:
  Page(const AmxKernels& kernels, const AttentionLayer& layer, size_t head)
      : kernels_(kernels),
        layer_(layer),
        head_(head),
        head_groups_(layer.shape.padded_head() / kGroup),
        blocks_(hwy::AllocateAligned<Bf16Block>(3 * kPageGroups * head_groups_)),
        keys_{blocks_.get(), 2 * head_groups_},
        values_{keys_[kPageGroups], kPageGroups} {}

  void Read(const KvSequence& sequence, size_t start, size_t tokens) {
    for (size_t g = 0; g * kGroup < tokens; ++g) {
      const CachedHead block =
          sequence.blocks[(start + g * kGroup) / kBlockTokens]->Head(layer_.index, head_);
      const size_t within = g * kGroup % kBlockTokens;
      const std::span keys(block.keys[within / kPanel], block.keys.stride);
      const std::span value_scales(&block.scales->values[within],
                                   std::min(kGroup, tokens - g * kGroup));
      for (size_t i = 0; i < head_groups_; ++i) {
        kernels_.split_keys(keys.subspan(i * kQuads), &block.scales->keys[within],
                            keys_[g] + 2 * i);
        kernels_.round_values(block.values[i] + within / kQuad, value_scales, values_[i] + g);
      }
    }
  }

  void Score(Rows<const Bf16Group> queries, size_t groups) {
    kernels_.score({queries, keys_, 2 * head_groups_, groups},
                   {scores_[0].data(), scores_[0].size()});
  }

  // One query of the strip sees the page's positions from `first` up to `end`.
  void Weigh(size_t query, size_t first, size_t end, size_t groups, RunningSoftmax& state,
             std::span<float> mix) {
    const Rows<Bf16Group> weights{&weights_[query], kStrip};
    const size_t seen = first < end ? hwy::DivCeil(end, kGroup) : 0;
    if (seen > 0) {
      const std::span scores(scores_[query].data(), seen * kGroup);
      std::ranges::fill(scores.first(first), -std::numeric_limits<float>::infinity());
      std::ranges::fill(scores.subspan(end), -std::numeric_limits<float>::infinity());
      kernels_.softmax(scores, state, mix, weights);
    }
    for (size_t g = seen; g < groups; ++g) *weights[g] = {};
  }

  void Mix(size_t groups, Rows<float> mixes) {
    kernels_.mix({{weights_.data(), kStrip}, values_, groups, head_groups_}, mixes);
  }

 private:
  const AmxKernels& kernels_;
  const AttentionLayer& layer_;
  size_t head_;
  size_t head_groups_;
  hwy::AlignedFreeUniquePtr<Bf16Block[]> blocks_;  // NOLINT(modernize-avoid-c-arrays)
  Rows<Bf16Block> keys_;                           // For each 32 positions.
  Rows<Bf16Block> values_;                         // For each 32 dimensions.
  // The padding spreads a tile's rows over the cache's sets.
  alignas(kCacheLine) std::array<std::array<float, kPageTokens + kPairs>, kStrip> scores_;
  std::array<Bf16Group, kPageGroups * kStrip> weights_{};
};

// Some rows of one sequence, through one key-value head. Query `row * group + i` is head i of its
// group.
class PromptTask {
 public:
  PromptTask(const Kernels& kernels, const AttentionLayer& layer, size_t head,
             std::span<const Slot> slots)
      : kernels_(kernels),
        layer_(layer),
        head_(head),
        group_(layer.shape.heads / layer.shape.kv_heads),
        width_(layer.shape.padded_head()),
        slots_(slots),
        softmax_(slots.size() * group_),
        padded_count_(hwy::RoundUpTo(softmax_.size(), kStrip)),
        queries_(padded_count_ * 2 * width_ / kGroup),
        mixes_(padded_count_ * width_),
        page_(*kernels.amx, layer, head) {}

  void Run(Rows<const float> queries, Rows<float> out) {
    const size_t size = layer_.shape.head_size;
    const auto column = [&](size_t query) { return (head_ * group_ + query % group_) * size; };
    std::vector<float> scaled(width_);
    for (size_t q = 0; q < softmax_.size(); ++q) {
      kernels_.scale(queries[q / group_] + column(q), 1 / std::sqrt(static_cast<float>(size)),
                     {scaled.data(), size});
      kernels_.amx->split_query(scaled, &queries_[q], padded_count_);
    }
    const size_t reach = slots_.back().visible;
    const size_t first = layer_.FirstSeen(slots_.front());
    for (size_t start = first - first % kPageTokens; start < reach; start += kPageTokens) {
      page_.Read(*slots_.front().sequence, start, std::min(kPageTokens, reach - start));
      for (size_t q = 0; q < softmax_.size(); q += kStrip) Visit(start, q);
    }
    for (size_t q = 0; q < softmax_.size(); ++q) {
      kernels_.scale(&mixes_[q * width_], 1 / softmax_[q].Sum(),
                     {out[q / group_] + column(q), size});
    }
  }

 private:
  // Takes the strip that begins with query `first` through the page that begins at `start`.
  void Visit(size_t start, size_t first) {
    const auto in_page = [start](size_t position) {
      return std::clamp(position, start, start + kPageTokens) - start;
    };
    const size_t end = std::min(first + kStrip, softmax_.size());
    const size_t groups = hwy::DivCeil(in_page(slots_[(end - 1) / group_].visible), kGroup);
    if (groups == 0) return;
    page_.Score({&queries_[first], padded_count_}, groups);
    for (size_t q = first; q < end; ++q) {
      const Slot& slot = slots_[q / group_];
      page_.Weigh(q - first, in_page(layer_.FirstSeen(slot)), in_page(slot.visible), groups,
                  softmax_[q], {&mixes_[q * width_], width_});
    }
    page_.Mix(groups, {&mixes_[first * width_], width_});
  }

  const Kernels& kernels_;
  const AttentionLayer& layer_;
  size_t head_;
  size_t group_;
  size_t width_;
  std::span<const Slot> slots_;
  std::vector<RunningSoftmax> softmax_;
  size_t padded_count_;
  std::vector<Bf16Group> queries_;
  hwy::AlignedVector<float> mixes_;
  Page page_;
};

}  // namespace

void AttendOnAmx(const Kernels& kernels, ThreadPool& pool, const AttentionLayer& layer,
                 std::span<const Slot> slots, Rows<const float> queries, Rows<float> out) {
  constexpr size_t kMostQueries = 256;  // In one task.
  const AttentionShape& shape = layer.shape;
  const size_t even_split = pool.threads() / std::gcd(pool.threads(), shape.kv_heads);
  const auto same_sequence = [](const Slot& a, const Slot& b) { return a.sequence == b.sequence; };
  std::vector<std::span<const Slot>> parts;
  for (const auto sequence : slots | std::views::chunk_by(same_sequence)) {
    const size_t least = hwy::DivCeil(sequence.size() * shape.heads / shape.kv_heads, kMostQueries);
    const size_t rows = hwy::DivCeil(sequence.size(), hwy::RoundUpTo(least, even_split));
    for (size_t first = 0; first < sequence.size(); first += rows) {
      parts.emplace_back(&sequence[static_cast<ptrdiff_t>(first)],
                         std::min(rows, sequence.size() - first));
    }
  }
  pool.Run(parts.size() * shape.kv_heads, [&](size_t task) {
    // Later rows see more, so they go first and the threads finish together.
    const std::span<const Slot> part = parts[parts.size() - 1 - task / shape.kv_heads];
    const size_t row = part.data() - slots.data();
    PromptTask(kernels, layer, task % shape.kv_heads, part).Run(queries.From(row), out.From(row));
  });
}

}  // namespace joust::runtime::cpu
