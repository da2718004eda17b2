#include "runtime/backends/cpu/experts.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace joust::runtime::cpu {

void ExpertMixer::Add(const Batch& in, RowRange rows, const Experts& experts, Activation activation,
                      Batch& sum) {
  matmul_.Run(in, rows, {{experts.router, logits_}});
  choices_.resize(experts.blocks.size());
  for (std::vector<Choice>& chosen : choices_) chosen.clear();
  for (size_t row = rows.first; row < rows.first + rows.count; ++row) Route(row, experts.used);

  for (size_t expert = 0; expert < choices_.size(); ++expert) {
    const std::vector<Choice>& chosen = choices_[expert];
    if (chosen.empty()) continue;
    inputs_.Reshape(chosen.size(), in.width());
    outputs_.Reshape(chosen.size(), sum.width());
    ForEachRow(pool_, inputs_, [&](size_t i) {
      std::ranges::copy(in[chosen[i].row], inputs_[i].begin());
      std::ranges::fill(outputs_[i], 0.0F);
    });
    matmul_.Add(inputs_, {0, chosen.size(), rows.role}, experts.blocks[expert], activation,
                outputs_);
    ForEachRow(pool_, outputs_, [&](size_t i) {
      kernels_.add_scaled(sum[chosen[i].row], outputs_[i].data(), chosen[i].weight);
    });
  }
}

// The weights are a softmax over the highest logits.
void ExpertMixer::Route(size_t row, size_t used) {
  const std::span<float> logits = logits_[row];
  const float highest = std::ranges::max(logits);
  if (!std::isfinite(highest)) {  // One expert passes that on, for the sampler to report.
    choices_.front().push_back({row, highest});
    return;
  }
  std::vector<std::pair<size_t, float>> best(used);
  float total = 0;
  for (auto& [expert, weight] : best) {
    expert = std::ranges::max_element(logits) - logits.begin();
    weight =
        std::exp(std::exchange(logits[expert], -std::numeric_limits<float>::infinity()) - highest);
    total += weight;
  }
  for (const auto& [expert, weight] : best) {
    if (weight != 0) choices_[expert].push_back({row, weight / total});
  }
}

}  // namespace joust::runtime::cpu
