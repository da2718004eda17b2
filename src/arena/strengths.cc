#include "arena/strengths.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <map>

#include "arena/regression.h"
#include "arena/snapshot.h"

namespace joust::arena {
namespace {

// The priors' standard deviations, in log odds. The first is 250 points. Under a wider one, the
// interval of a contender that wins every time stays too wide to show that.
constexpr double kStrengthPriorSpread = 1.44;
constexpr double kLengthPriorSpread = 2;

// For each conversation, the gradient of its outcomes' log-likelihood at `estimates`.
std::map<size_t, Eigen::VectorXd> GradientsByConversation(std::span<const Outcome> outcomes,
                                                          std::span<const double> estimates) {
  const Eigen::Index size = std::ssize(estimates);
  std::map<size_t, Eigen::VectorXd> gradients;
  for (const auto& [conversation, a, b, score, length] : outcomes) {
    const double log_odds = estimates[a] - estimates[b] + length * estimates.back();
    const double surprise = score - WinChance(log_odds * kPointsPerLogOdds);
    Eigen::VectorXd& gradient =
        gradients.try_emplace(conversation, Eigen::VectorXd::Zero(size)).first->second;
    gradient[static_cast<Eigen::Index>(a)] += surprise;
    gradient[static_cast<Eigen::Index>(b)] -= surprise;
    gradient[size - 1] += surprise * length;
  }
  return gradients;
}

}  // namespace

double LengthLead(size_t a_chars, size_t b_chars) {
  if (a_chars == 0 || b_chars == 0) return 0;
  const auto a = static_cast<double>(a_chars);
  const auto b = static_cast<double>(b_chars);
  return (a - b) / (a + b);
}

double WinChance(double points) { return 1 / (1 + std::exp(-points / kPointsPerLogOdds)); }

Strengths::Strengths(size_t contenders, std::span<const Outcome> outcomes)
    : comparisons_(contenders) {
  std::vector<Observation> observations;
  observations.reserve(outcomes.size());
  for (const auto& [conversation, a, b, score, length] : outcomes) {
    observations.push_back({.a = a, .b = b, .won = score, .lost = 1 - score, .features = {length}});
    ++comparisons_[a];
    ++comparisons_[b];
  }
  std::vector precisions(contenders, std::pow(kStrengthPriorSpread, -2));
  precisions.push_back(std::pow(kLengthPriorSpread, -2));
  Regression regression(observations, contenders, precisions);
  for (size_t i = 0; i < precisions.size(); ++i) estimates_.push_back(regression.estimate(i));
  posterior_ = std::move(regression).TakeCovariance();

  const std::map<size_t, Eigen::VectorXd> gradients = GradientsByConversation(outcomes, estimates_);
  conversations_ = gradients.size();
  const auto count = static_cast<double>(conversations_);
  const Eigen::Index size = std::ssize(precisions);
  Eigen::MatrixXd scatter = Eigen::Map<Eigen::VectorXd>(precisions.data(), size).asDiagonal();
  for (const auto& [conversation, gradient] : gradients) {
    scatter += count / std::max(count - 1, 1.0) * gradient.lazyProduct(gradient.transpose());
  }
  const Eigen::Map<Eigen::MatrixXd> covariance(posterior_.data(), size, size);
  const Eigen::MatrixXd sandwich = covariance * scatter * covariance;
  clustered_.assign(sandwich.data(), sandwich.data() + sandwich.size());
}

Estimate Strengths::Lead(std::span<const size_t> group, std::span<const size_t> others) const {
  std::vector<Term> terms;
  terms.reserve(group.size() + others.size());
  for (const size_t each : group) terms.push_back({each, 1 / static_cast<double>(group.size())});
  for (const size_t each : others) terms.push_back({each, -1 / static_cast<double>(others.size())});
  return Sum(terms);
}

Estimate Strengths::WorthOfTwiceTheLength() const {
  return Sum(std::array{Term{estimates_.size() - 1, LengthLead(2, 1)}});
}

std::vector<size_t> Strengths::Ranked(std::vector<size_t> contenders) const {
  std::ranges::stable_sort(contenders, std::greater(), [this](size_t each) {
    return std::pair(comparisons_[each] > 0, estimates_[each]);
  });
  return contenders;
}

Estimate Strengths::Sum(std::span<const Term> terms) const {
  double value = 0;
  double posterior = 0;
  double clustered = 0;
  for (const Term& row : terms) {
    value += row.weight * estimates_[row.parameter];
    for (const Term& column : terms) {
      const size_t entry = row.parameter * estimates_.size() + column.parameter;
      posterior += row.weight * column.weight * posterior_[entry];
      clustered += row.weight * column.weight * clustered_[entry];
    }
  }
  return {.value = value * kPointsPerLogOdds,
          .variance = std::max({posterior, clustered, 0.0}) * kPointsPerLogOdds * kPointsPerLogOdds,
          .degrees_of_freedom = std::max(static_cast<double>(conversations_) - 1, 1.0)};
}

}  // namespace joust::arena
