// A mixture of experts: feed-forward blocks, of which a router picks a few for each token.
#pragma once

#include <vector>

#include "runtime/backends/cpu/matmul.h"

namespace joust::runtime::cpu {

struct Experts {
  Linear router;
  std::vector<FeedForward> blocks;  // Empty in a dense layer.
  size_t used = 0;                  // By each token.
};

// Runs each expert once, on all the rows that chose it. `matmul` and the others must outlive it.
// Not thread-safe.
class ExpertMixer {
 public:
  ExpertMixer(const Kernels& kernels, ThreadPool& pool, MatMul& matmul)
      : kernels_(kernels), pool_(pool), matmul_(matmul) {}

  // Adds to each row of `sum` the outputs of its experts, with weights that add up to 1. They are
  // added in the order of the experts' numbers, so a row's result does not depend on the others.
  void Add(const Batch& in, RowRange rows, const Experts& experts, Activation activation,
           Batch& sum);

 private:
  struct Choice {
    size_t row = 0;
    float weight = 0;
  };

  void Route(size_t row, size_t used);

  const Kernels& kernels_;
  ThreadPool& pool_;
  MatMul& matmul_;
  Batch logits_, inputs_, outputs_;
  std::vector<std::vector<Choice>> choices_;  // For each expert.
};

}  // namespace joust::runtime::cpu
