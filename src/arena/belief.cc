#include "arena/belief.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace joust::arena {

Estimate Belief::Of(std::span<const Term> terms) const {
  constexpr double kAsGoodAsNormal = 1e9;
  Estimate sum{.degrees_of_freedom = kAsGoodAsNormal};
  for (const Term& row : terms) {
    sum.value += row.weight * means[row.parameter];
    for (const Term& column : terms) {
      sum.variance += row.weight * column.weight * Covariance(row.parameter, column.parameter);
    }
  }
  sum.variance = std::max(sum.variance, 0.0);
  return sum;
}

Belief Belief::Among(std::span<const size_t> models) const {
  Belief part;
  for (const size_t row : models) {
    part.means.push_back(means[row]);
    for (const size_t column : models) part.covariance.push_back(Covariance(row, column));
  }
  return part;
}

size_t Belief::Leader() const { return std::ranges::max_element(means) - means.begin(); }

RatingSampler::RatingSampler(const Belief& belief) : means_(belief.means) {
  const Eigen::Index size = std::ssize(means_);
  const Eigen::MatrixXd covariance =
      Eigen::Map<const Eigen::MatrixXd>(belief.covariance.data(), size, size);
  const Eigen::MatrixXd factor = covariance.llt().matrixL();
  factor_.assign(factor.data(), factor.data() + factor.size());
}

std::vector<double> RatingSampler::Draw(Random& random) const {
  const size_t size = means_.size();
  std::vector<double> ratings = means_;
  for (size_t column = 0; column < size; ++column) {
    const double noise = random.Normal();
    for (size_t row = column; row < size; ++row) {
      ratings[row] += noise * factor_[column * size + row];
    }
  }
  return ratings;
}

size_t RatingSampler::DrawBest(std::optional<size_t> except, Random& random) const {
  std::vector<double> ratings = Draw(random);
  if (except) ratings[*except] = -HUGE_VAL;
  return std::ranges::max_element(ratings) - ratings.begin();
}

}  // namespace joust::arena
