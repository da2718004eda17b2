// What calibration learns about the inputs of a matrix: the sums of their products, two by two.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "runtime/backends/cpu/batch.h"

namespace joust::runtime::convert {

// The inputs are taken in blocks, and products across blocks are left out. Memory and time then
// grow in proportion to the number of inputs, and not with its square.
class SecondMoments {
 public:
  static constexpr size_t kWidestBlock = 2048;

  struct Block {
    size_t first = 0;
    size_t size = 0;          // Whole groups.
    std::vector<float> sums;  // Size by size. Only the diagonal and what is below it count.

    float At(size_t i, size_t j) const { return sums[std::max(i, j) * size + std::min(i, j)]; }
  };

  explicit SecondMoments(size_t inputs);  // A multiple of 32. All sums start at zero.

  // Adds one sample for each row. The result is the same for any number of threads.
  void Add(const cpu::Batch& samples, cpu::ThreadPool& pool);

  const std::vector<Block>& blocks() const { return blocks_; }

 private:
  std::vector<Block> blocks_;
};

}  // namespace joust::runtime::convert
