#include "rating/bradley_terry.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace joust {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Members = std::vector<Index>;

constexpr double kScale = 400 / std::numbers::ln10;
constexpr double kPriorDeviation = 400 / kScale;
constexpr double kSettledVotes = 30;  // Decisive votes, below which the sandwich is too narrow.

struct Votes {
  MatrixXd wins;   // Of the row over the column.
  MatrixXd draws;  // Symmetric.

  MatrixXd points() const { return wins + draws / 2; }
};

// The nodes that can be reached from `start` along positive entries, in ascending order.
Members Reachable(const MatrixXd& edges, Index start) {
  Members found{start};
  std::vector<bool> seen(edges.rows());
  seen[start] = true;
  for (size_t next = 0; next < found.size(); ++next) {
    for (Index other = 0; other < edges.cols(); ++other) {
      if (seen[other] || edges(found[next], other) <= 0) continue;
      seen[other] = true;
      found.push_back(other);
    }
  }
  std::ranges::sort(found);
  return found;
}

// The strongly connected components.
std::vector<Members> Components(const MatrixXd& edges) {
  const MatrixXd reversed = edges.transpose();
  std::vector<Members> components;
  std::vector<bool> placed(edges.rows());
  for (Index node = 0; node < edges.rows(); ++node) {
    if (placed[node]) continue;
    Members& members = components.emplace_back();
    std::ranges::set_intersection(Reachable(edges, node), Reachable(reversed, node),
                                  std::back_inserter(members));
    for (const Index member : members) placed[member] = true;
  }
  return components;
}

struct Derivatives {
  VectorXd gradient;     // Of the log-likelihood.
  MatrixXd information;  // Its negated Hessian.
  MatrixXd scatter;      // The sum over votes of the outer product of each one's gradient.
};

Derivatives Differentiate(const Votes& votes, const VectorXd& strength) {
  const Index size = strength.size();
  Derivatives at{VectorXd::Zero(size), MatrixXd::Zero(size, size), MatrixXd::Zero(size, size)};
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) {
      const double won = votes.wins(i, j);
      const double lost = votes.wins(j, i);
      const double drawn = votes.draws(i, j);
      const double p = 1 / (1 + std::exp(strength[j] - strength[i]));
      const double information = (won + lost + drawn) * p * (1 - p);
      const double scatter = won * (1 - p) * (1 - p) + lost * p * p + drawn * (0.5 - p) * (0.5 - p);
      at.gradient[i] += won * (1 - p) - lost * p + drawn * (0.5 - p);
      at.information(i, i) += information;
      at.information(i, j) -= information;
      at.scatter(i, i) += scatter;
      at.scatter(i, j) -= scatter;
    }
  }
  return at;
}

// Rates one group of models that are linked by votes.
std::vector<Rating> FitGroup(const Votes& votes) {
  const Index size = votes.wins.rows();
  const std::vector<Members> tiers = Components(votes.points());
  const double precision = tiers.size() == 1 ? 0 : 1 / (kPriorDeviation * kPriorDeviation);

  // The likelihood ignores a common shift. Adding `mean` makes it invertible and keeps the mean 0.
  const MatrixXd identity = MatrixXd::Identity(size, size);
  const MatrixXd mean = MatrixXd::Constant(size, size, 1 / static_cast<double>(size));
  const auto curvature = [&](const Derivatives& at) {
    return Eigen::LLT<MatrixXd>(at.information + precision * identity + mean);
  };

  VectorXd strength = VectorXd::Zero(size);
  Derivatives at = Differentiate(votes, strength);
  for (int iteration = 0; iteration < 500; ++iteration) {
    const VectorXd step = curvature(at).solve(at.gradient - precision * strength);
    const double length = step.cwiseAbs().maxCoeff();
    // The damping of a self-concordant Newton step: curvature changes by at most e^(2 length).
    if (length < 1e-10) break;
    strength += step * (std::log1p(2 * length) / (2 * length));
    at = Differentiate(votes, strength);
  }

  const MatrixXd posterior = curvature(at).solve(identity - mean);
  const VectorXd sandwich = (posterior * at.scatter).cwiseProduct(posterior).rowwise().sum();
  std::vector<Rating> ratings(size);
  for (const Members& tier : tiers) {
    for (const Index i : tier) {
      const double decisive = votes.wins.row(i).sum() + votes.wins.col(i).sum();
      const bool provisional = decisive < kSettledVotes || 2 * std::ssize(tier) <= size;
      const double variance = provisional ? std::max(sandwich[i], posterior(i, i)) : sandwich[i];
      ratings[i] = {.rating = 1000 + kScale * strength[i],
                    .se = kScale * std::sqrt(variance),
                    .battles = std::llround(decisive + votes.draws.row(i).sum()),
                    .wins = std::llround(votes.wins.row(i).sum()),
                    .provisional = provisional};
    }
  }
  return ratings;
}

}  // namespace

std::map<std::string, Rating> FitRatings(std::span<const PairTally> tallies) {
  const auto counts = [](const PairTally& tally) {
    return tally.total() > 0 && tally.a != tally.b;
  };
  std::map<std::string, Index> index;
  for (const PairTally& tally : tallies) {
    if (counts(tally)) index.insert({{tally.a, 0}, {tally.b, 0}});
  }
  std::vector<std::string> names;
  for (auto& [name, position] : index) {
    position = std::ssize(names);
    names.push_back(name);
  }

  const Index size = std::ssize(names);
  Votes votes{MatrixXd::Zero(size, size), MatrixXd::Zero(size, size)};
  for (const PairTally& tally : tallies) {
    if (!counts(tally)) continue;
    const Index a = index[tally.a];
    const Index b = index[tally.b];
    votes.wins(a, b) += static_cast<double>(tally.a_wins);
    votes.wins(b, a) += static_cast<double>(tally.b_wins);
    votes.draws(b, a) = votes.draws(a, b) += static_cast<double>(tally.ties + tally.both_bad);
  }

  std::vector<Members> groups = Components(votes.points() + votes.points().transpose());
  std::ranges::stable_sort(groups, std::greater(), &Members::size);
  std::map<std::string, Rating> ratings;
  for (size_t group = 0; group < groups.size(); ++group) {
    const Members& members = groups[group];
    std::vector<Rating> fit =
        FitGroup({votes.wins(members, members), votes.draws(members, members)});
    for (size_t i = 0; i < members.size(); ++i) {
      fit[i].group = group;
      ratings[names[members[i]]] = fit[i];
    }
  }
  return ratings;
}

}  // namespace joust
