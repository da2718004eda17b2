#include "arena/regression.h"

#include <Eigen/Cholesky>
#include <Eigen/IterativeLinearSolvers>
#include <algorithm>
#include <cmath>

namespace joust::arena {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// The chances of a win and of a loss. Both keep their precision at long odds.
std::pair<double, double> Chances(double log_odds) {
  const double odds = std::exp(-std::abs(log_odds));
  const double likelier = 1 / (1 + odds);
  if (log_odds < 0) return {odds * likelier, likelier};
  return {likelier, odds * likelier};
}

// The derivatives of the log-posterior. Of a symmetric matrix, only the lower triangle is set.
class Posterior {
 public:
  Posterior(std::span<const Observation> observations, size_t models,
            std::span<const double> precisions)
      : observations_(observations),
        models_(static_cast<Index>(models)),
        precisions_(precisions.data(), std::ssize(precisions)) {}

  // Sets `information` to the negated Hessian, and returns the gradient.
  VectorXd Differentiate(const VectorXd& at, MatrixXd& information) const {
    VectorXd gradient = -precisions_.cwiseProduct(at);
    information.setZero();
    for (const Observation& votes : observations_) {
      const auto [p, q] = Chances(LogOdds(votes, at));
      const double surprise = votes.won * q - votes.lost * p + votes.drawn * (q - p) / 2;
      ForEachTerm(votes, [&](Index i, double x) { gradient[i] += surprise * x; });
      AddOuterProduct(votes, (votes.won + votes.lost + votes.drawn) * p * q, information);
    }
    // The two small terms keep the matrix positive definite in spite of rounding and underflow.
    information.diagonal() = (information.diagonal() + precisions_).array() * (1 + 1e-14) + 1e-12;
    return gradient;
  }

  void Scatter(const VectorXd& at, MatrixXd& scatter) const {
    scatter.setZero();
    for (const Observation& votes : observations_) {
      const auto [p, q] = Chances(LogOdds(votes, at));
      const double squares =
          votes.won * q * q + votes.lost * p * p + votes.drawn * (q - p) * (q - p) / 4;
      AddOuterProduct(votes, squares, scatter);
    }
  }

  // How much of a Newton step is sure to gain. If the step moves no log odds by more than r, the
  // curvature along it changes by at most e^r.
  double Damping(const VectorXd& step) const {
    double reach = 1e-12;
    for (const Observation& votes : observations_) {
      reach = std::max(reach, std::abs(LogOdds(votes, step)));
    }
    return std::log1p(reach) / reach;
  }

 private:
  // Calls `visit` with each entry in the observation's row of the design matrix.
  void ForEachTerm(const Observation& votes, const auto& visit) const {
    visit(static_cast<Index>(votes.a), 1.0);
    visit(static_cast<Index>(votes.b), -1.0);
    for (Index i = models_; i < precisions_.size(); ++i) visit(i, votes.features[i - models_]);
  }

  double LogOdds(const Observation& votes, const VectorXd& at) const {
    double sum = 0;
    ForEachTerm(votes, [&](Index i, double x) { sum += at[i] * x; });
    return sum;
  }

  void AddOuterProduct(const Observation& votes, double weight, MatrixXd& sum) const {
    ForEachTerm(votes, [&](Index i, double x) {
      ForEachTerm(votes, [&](Index j, double y) {
        if (i >= j) sum(i, j) += weight * x * y;
      });
    });
  }

  std::span<const Observation> observations_;
  Index models_;
  Eigen::Map<const VectorXd> precisions_;
};

// In a large arena most pairs have never met, so iterating is far cheaper than factoring.
VectorXd Solve(const MatrixXd& information, const VectorXd& gradient) {
  constexpr Index kSmall = 200;
  if (gradient.size() <= kSmall) return information.llt().solve(gradient);
  const Eigen::SparseMatrix<double> sparse = information.sparseView();
  Eigen::ConjugateGradient<Eigen::SparseMatrix<double>> solver(sparse);
  return solver.setTolerance(1e-6).solve(gradient);
}

// Overwrites `matrix` with its Cholesky factor. A trailing corner of the inverse depends only on
// that corner of the factor, which saves two thirds of the work.
std::vector<double> Invert(MatrixXd& matrix) {
  constexpr Index kPanel = 128;
  const Index size = matrix.rows();
  const Eigen::LLT<Eigen::Ref<MatrixXd>> in_place(matrix);
  std::vector<double> entries(size * size);
  Eigen::Map<MatrixXd> inverse(entries.data(), size, size);
  for (Index start = 0; start < size; start += kPanel) {
    const Index rest = size - start;
    const Index width = std::min(kPanel, rest);
    const auto corner = matrix.bottomRightCorner(rest, rest);
    MatrixXd panel = MatrixXd::Identity(rest, width);
    corner.triangularView<Eigen::Lower>().solveInPlace(panel);
    corner.transpose().triangularView<Eigen::Upper>().solveInPlace(panel);
    inverse.block(start, start, rest, width) = panel;
    inverse.block(start, start, width, rest) = panel.transpose();
  }
  return entries;
}

// Leaves the information at the mode in `matrix`.
VectorXd Climb(const Posterior& posterior, MatrixXd& matrix) {
  VectorXd mode = VectorXd::Zero(matrix.rows());
  VectorXd gradient = posterior.Differentiate(mode, matrix);
  for (int iteration = 0; iteration < 500; ++iteration) {
    const VectorXd step = Solve(matrix, gradient);
    if (step.lpNorm<Eigen::Infinity>() < 1e-10) break;
    mode += step * posterior.Damping(step);
    gradient = posterior.Differentiate(mode, matrix);
  }
  return mode;
}

}  // namespace

std::vector<double> FindMode(std::span<const Observation> observations, size_t models,
                             std::span<const double> precisions) {
  MatrixXd matrix(precisions.size(), precisions.size());
  const VectorXd mode = Climb(Posterior(observations, models, precisions), matrix);
  return {mode.begin(), mode.end()};
}

Regression::Regression(std::span<const Observation> observations, size_t models,
                       std::vector<double> precisions)
    : models_(models), precisions_(std::move(precisions)) {
  const Posterior posterior(observations, models_, precisions_);
  const auto size = static_cast<int>(precisions_.size());
  MatrixXd matrix(size, size);
  const VectorXd mode = Climb(posterior, matrix);
  estimates_.assign(mode.begin(), mode.end());
  covariance_ = Invert(matrix);

  posterior.Scatter(mode, matrix);
  for (int column = 0; column < size; ++column) {
    for (int row = column; row < size; ++row) {
      const double entry = matrix(row, column);
      if (entry != 0) scatter_.push_back({row, column, row == column ? entry : 2 * entry});
    }
  }
}

std::vector<Variance> Regression::Variances(std::span<const size_t> parameters,
                                            std::span<const size_t> baseline) const {
  const size_t size = estimates_.size();
  const auto column = [&](size_t i) { return std::span(covariance_).subspan(i * size, size); };
  const double share = 1 / std::max(1.0, static_cast<double>(baseline.size()));
  std::vector<double> shared(size);
  for (const size_t member : baseline) {
    std::ranges::transform(shared, column(member), shared.begin(),
                           [&](double sum, double entry) { return sum + share * entry; });
  }

  std::vector<Variance> variances;
  std::vector<double> influence(size);  // Of the gradient's entries on the difference.
  for (const size_t parameter : parameters) {
    std::ranges::transform(column(parameter), shared, influence.begin(), std::minus());
    Variance variance{.posterior = influence[parameter]};
    for (const size_t member : baseline) variance.posterior -= share * influence[member];
    for (const Term& term : scatter_) {
      variance.sandwich += term.weight * influence[term.row] * influence[term.column];
    }
    for (size_t i = models_; i < size; ++i) {
      variance.assumed += precisions_[i] * influence[i] * influence[i];
    }
    // Rounding can take a zero below zero.
    variance.sandwich = std::max(variance.sandwich, 0.0);
    variance.posterior = std::max(variance.posterior, 0.0);
    variances.push_back(variance);
  }
  return variances;
}

}  // namespace joust::arena
