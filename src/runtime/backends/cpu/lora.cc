#include "runtime/backends/cpu/lora.h"

#include <algorithm>

namespace joust::runtime::cpu {
namespace {

// `head` is set if the kernels keep the outputs in another order than the file.
PackedFactors Pack(const LoraFactors& factors, size_t head) {
  const size_t rank = factors.rank;
  const size_t inputs = factors.changed.columns;
  const size_t outputs = factors.changed.rows;
  PackedFactors packed{rank, std::vector<Half>(hwy::RoundUpTo(rank, kRankGroup) * inputs),
                       std::vector<FloatBlock<Half>>(hwy::DivCeil(outputs, kPanel) * rank)};
  const auto to_half = [](float value) {
    return hwy::BitCastScalar<Half>(ggml_fp32_to_fp16(value));
  };
  for (size_t r = 0; r < rank; ++r) {
    Half* group = &packed.a[r / kRankGroup * kRankGroup * inputs + r % kRankGroup];
    for (size_t i = 0; i < inputs; ++i) group[i * kRankGroup] = to_half(factors.a[r * inputs + i]);
  }
  for (size_t row = 0; row < outputs; ++row) {
    const size_t place = head > 0 ? Interleaved(row, head) : row;
    for (size_t r = 0; r < rank; ++r) {
      packed.b[place / kPanel * rank + r].weights[place % kPanel] =
          to_half(factors.b[row * rank + r]);
    }
  }
  return packed;
}

}  // namespace

Result<std::shared_ptr<const LoraWeights>> LoadLora(const GgufFile& file, const ModelConfig& base) {
  auto lora = std::make_shared<PackedLora>();
  lora->layers.resize(base.layers);
  JOUST_TRY(ReadLoraFactors(file, base, [&](const LoraFactors& factors) {
    const bool reordered = factors.target.is_rotated() && !base.traits().interleaved_rope;
    lora->layers[factors.layer][std::to_underlying(factors.target.target)] =
        Pack(factors, reordered ? base.KeySize() : 0);
  }));
  return lora;
}

void LoraUpdate::Reset(std::span<const PackedLora* const> adapters, size_t layer,
                       std::optional<LoraTarget> target) {
  runs_.clear();
  if (!target) return;
  size_t widest = 0;
  for (size_t row = 0; row < adapters.size(); ++row) {
    if (adapters[row] == nullptr) continue;
    const PackedFactors& factors = adapters[row]->layers[layer][std::to_underlying(*target)];
    if (factors.rank == 0) continue;
    if (row == 0 || adapters[row - 1] != adapters[row]) runs_.push_back({row, 0, &factors});
    ++runs_.back().count;
    widest = std::max(widest, factors.rank);
  }
  shrunk_.Reshape(adapters.size(), hwy::RoundUpTo(widest, kRankGroup));
}

void LoraUpdate::Shrink(const Kernels& kernels, ThreadPool& pool, Rows<const float> in,
                        std::span<LoraUpdate> updates) {
  constexpr size_t kRowsInTask = 32;
  std::vector<std::pair<LoraUpdate*, Run>> tasks;
  for (LoraUpdate& update : updates) {
    for (const auto& [first, count, factors] : update.runs_) {
      for (size_t done = 0; done < count; done += kRowsInTask) {
        tasks.push_back({&update, {first + done, std::min(kRowsInTask, count - done), factors}});
      }
    }
  }
  if (tasks.empty()) return;
  pool.Run(tasks.size(), [&](size_t i) {
    const auto& [update, run] = tasks[i];
    const std::span<const Half> a = run.factors->a;
    const Rows<float> out = update->shrunk_.From(run.first);
    for (size_t rank = 0; rank < run.factors->rank; rank += kRankGroup) {
      kernels.shrink(in.From(run.first), run.count,
                     a.subspan(rank * in.stride, kRankGroup * in.stride),
                     {out.data + rank, out.stride});
    }
  });
}

void LoraUpdate::AddToPanel(const Kernels& kernels, size_t first_row, size_t panel,
                            std::span<float> sums) const {
  const size_t end_row = first_row + sums.size() / kPanel;
  for (const auto& [first, count, factors] : runs_) {
    const size_t from = std::max(first, first_row);
    const size_t to = std::min(first + count, end_row);
    if (from >= to) continue;
    const HalfPanel b = std::span(factors->b).subspan(panel * factors->rank, factors->rank);
    kernels.add_half_product(shrunk_.From(from), to - from, b, b.data() + b.size(),
                             {&sums[(from - first_row) * kPanel], kPanel});
  }
}

}  // namespace joust::runtime::cpu
