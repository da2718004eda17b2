// The logistic regression under every rating, in log odds. For this folder only.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace joust::arena {

using Features = std::array<double, 2>;

// Votes at the same odds: strength[a] - strength[b], plus each feature times its coefficient.
struct Observation {
  size_t a = 0;
  size_t b = 0;
  double won = 0;  // By `a`.
  double lost = 0;
  double drawn = 0;
  Features features{};
};

struct Variance {
  double sandwich = 0;
  double posterior = 0;  // From the Fisher information and the priors.
  double assumed = 0;    // The part of `posterior` that comes from the coefficients' priors.
};

// The estimates of a Regression, without the cost of their covariance.
std::vector<double> FindMode(std::span<const Observation> observations, size_t models,
                             std::span<const double> precisions);

// The parameters are the strengths of `models` models, and then a coefficient for each feature in
// use. Finding them takes time linear in the observations; their covariance is cubic in the models.
class Regression {
 public:
  // Each parameter has a normal prior around zero, whose precision may be 0. The priors must leave
  // the posterior with exactly one mode.
  Regression(std::span<const Observation> observations, size_t models,
             std::vector<double> precisions);

  double estimate(size_t parameter) const { return estimates_[parameter]; }

  // Of each of `parameters` less the mean of `baseline`, which may be empty.
  std::vector<Variance> Variances(std::span<const size_t> parameters,
                                  std::span<const size_t> baseline) const;

  // The posterior's, as a square matrix over the parameters.
  std::vector<double> TakeCovariance() && { return std::move(covariance_); }

 private:
  struct Term {
    int row;
    int column;
    double weight;
  };

  size_t models_;
  std::vector<double> precisions_;
  std::vector<double> estimates_;
  std::vector<double> covariance_;
  std::vector<Term> scatter_;  // The quadratic form of the outer products of the votes' gradients.
};

}  // namespace joust::arena
