// Rounds a matrix to Q4_0 so that its outputs change little, rather than its weights.
//
// This is GPTQ (Frantar and others, 2022), in the form that needs no inverse (Chee and others,
// 2023). Inputs are correlated, so the error of one weight can be made up for by those that are
// still to be rounded. The inputs that matter most go first, and each group's scale is searched for
// with their weights counting most.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "runtime/convert/second_moments.h"

namespace joust::runtime::convert {

class GptqRounder {
 public:
  // kCorrupt if the moments are not finite. If they are zero, all inputs count the same.
  static Result<GptqRounder> For(const SecondMoments& moments, cpu::ThreadPool& pool);

  // Whole rows, in ggml's layout. The result is the same for any number of threads.
  std::string Round(std::span<const float> weights, cpu::ThreadPool& pool) const;

  // How the errors of one block of inputs are passed on.
  struct Feedback {
    size_t first = 0;
    std::vector<uint32_t> order;  // Of its inputs. The last is rounded first.
    // In that order, size by size: at (j, i), what share of i's error goes to j, for i after j.
    std::vector<float> shares;
    std::vector<float> costs;  // Of a squared error that is left in each input, in their own order.
  };

 private:
  std::vector<Feedback> blocks_;
  size_t inputs_ = 0;
};

}  // namespace joust::runtime::convert
