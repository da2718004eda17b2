#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "arena/jackknife.h"
#include "arena/random.h"
#include "base/stats/ratio.h"

namespace joust::arena {

// A normal distribution over some models' ratings, in points. Only differences mean anything.
struct Belief {
  std::vector<double> means;
  std::vector<double> covariance;  // A positive definite square matrix.

  size_t size() const { return means.size(); }
  double Covariance(size_t a, size_t b) const { return covariance[a * size() + b]; }

  Estimate Of(std::span<const Term> terms) const;
  Belief Among(std::span<const size_t> models) const;  // In that order.
  size_t Leader() const;                               // The first of the highest means.
};

// Draws plausible ratings. For k models, making one takes O(k^3) and a draw O(k^2). Thread-safe.
class RatingSampler {
 public:
  explicit RatingSampler(const Belief& belief);

  std::vector<double> Draw(Random& random) const;
  size_t DrawBest(std::optional<size_t> except, Random& random) const;

 private:
  std::vector<double> means_;
  std::vector<double> factor_;  // The Cholesky factor of the covariance, column after column.
};

}  // namespace joust::arena
