#include "runtime/convert/second_moments.h"

#include <algorithm>

#include "runtime/backends/cpu/instruction_set.h"

namespace joust::runtime::convert {

SecondMoments::SecondMoments(size_t inputs) {
  const size_t count = hwy::DivCeil(inputs, kWidestBlock);
  const size_t width = hwy::RoundUpTo(hwy::DivCeil(inputs, count), cpu::kGroup);
  for (size_t first = 0; first < inputs; first += width) {
    const size_t size = std::min(width, inputs - first);
    blocks_.emplace_back(first, size, std::vector<float>(size * size));
  }
}

void SecondMoments::Add(const cpu::Batch& samples, cpu::ThreadPool& pool) {
  using cpu::kPanel;
  const size_t count = samples.rows();
  const size_t stride = count | 1;  // An odd one spreads the rows over the cache's sets.
  std::vector<float> transposed;
  for (Block& block : blocks_) {
    const size_t panels = block.size / kPanel;
    transposed.resize(block.size * stride);
    pool.Run(panels, [&](size_t panel) {
      for (size_t sample = 0; sample < count; ++sample) {
        for (size_t i = panel * kPanel; i < (panel + 1) * kPanel; ++i) {
          transposed[i * stride + sample] = samples[sample][block.first + i];
        }
      }
    });
    pool.Run(panels, [&](size_t panel) {
      const size_t first = panel * kPanel;
      std::vector<cpu::FloatBlock<float>> columns(count);
      for (size_t sample = 0; sample < count; ++sample) {
        std::copy_n(&samples[sample][block.first + first], kPanel, columns[sample].weights.begin());
      }
      cpu::ChosenKernels().add_float_product({&transposed[first * stride], stride},
                                             block.size - first, columns, columns.data(),
                                             {&block.sums[first * block.size + first], block.size});
    });
  }
}

}  // namespace joust::runtime::convert
