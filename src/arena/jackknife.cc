#include "arena/jackknife.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "arena/snapshot.h"

namespace joust::arena {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

using ClusterKey = std::function<uint64_t(const LoggedVote&)>;

// One vote's row of the design matrix, and how it bears on the fit.
struct Residual {
  std::array<Term, 3> row;
  size_t terms = 2;
  double count = 0;
  double surprise = 0;     // Its score less the expected one.
  double information = 0;  // The variance of that score.

  std::span<const Term> Terms() const { return std::span(row).first(terms); }

  void AddOuterProduct(double weight, MatrixXd& sum) const {
    for (const Term& i : Terms()) {
      for (const Term& j : Terms()) {
        sum(static_cast<Index>(i.parameter), static_cast<Index>(j.parameter)) +=
            weight * i.weight * j.weight;
      }
    }
  }
};

Residual ResidualOf(const VoteLog& log, const FitOfLog& fit, size_t index) {
  const LoggedVote& vote = log.votes[index];
  Residual residual{.row = {{{fit.parameters[vote.a], 1}, {fit.parameters[vote.b], -1}}},
                    .count = vote.count};
  if (!fit.features.empty()) {
    residual.row[residual.terms++] = {fit.estimates.size() - 1, fit.features[index]};
  }
  double log_odds = 0;
  for (const Term& term : residual.Terms()) log_odds += term.weight * fit.estimates[term.parameter];
  const double expected = WinChance(log_odds * kPointsPerLogOdds);
  residual.surprise = vote.score - expected;
  residual.information = expected * (1 - expected);
  return residual;
}

// Sums what the clusters of one kind add to the scatter of the gradient.
class ClusterScatter {
 public:
  ClusterScatter(const VoteLog& log, const FitOfLog& fit)
      : log_(log),
        fit_(fit),
        size_(std::ssize(fit.estimates)),
        covariance_(fit.covariance.data(), size_, size_),
        together_(MatrixXd::Zero(size_, size_)),
        apart_(MatrixXd::Zero(size_, size_)),
        turnouts_(size_),
        places_(size_, kAbsent) {}

  void AddVote(size_t index) {
    const Residual residual = ResidualOf(log_, fit_, index);
    clusters_ += residual.count;
    for (const Term& term : residual.Terms()) {
      AddToTurnout(term.parameter, 1, residual.count);
    }
  }

  void AddCluster(std::span<const uint32_t> indexes) {
    if (indexes.size() == 1 && log_.votes[indexes[0]].count == 1) {
      AddVote(indexes[0]);
      return;
    }
    ++clusters_;
    has_shared_ = true;
    const double leverage = Gather(indexes);
    const Index width = std::ssize(members_);
    VectorXd gradient = VectorXd::Zero(width);
    std::vector<double> sizes(width);
    for (const Residual& residual : residuals_) {
      for (const auto [place, weight] : residual.Terms()) {
        gradient[static_cast<Index>(place)] += residual.count * residual.surprise * weight;
        sizes[place] += residual.count;
      }
    }
    if (leverage > kNegligibleLeverage) CorrectForLeverage(gradient);
    for (Index j = 0; j < width; ++j) {
      AddToTurnout(members_[j], sizes[j], 1);
      places_[members_[j]] = kAbsent;
      for (Index i = 0; i < width; ++i) {
        together_(members_[i], members_[j]) += gradient[i] * gradient[j];
      }
    }
  }

  bool matters() const { return has_shared_ && clusters_ > 1; }
  MatrixXd Excess() const { return (1 - 1 / clusters_) * together_ - apart_; }
  const std::vector<Turnout>& turnouts() const { return turnouts_; }

 private:
  static constexpr size_t kAbsent = SIZE_MAX;
  static constexpr double kNegligibleLeverage = 0.02;

  void AddToTurnout(size_t parameter, double size, double times) {
    Turnout& turnout = turnouts_[parameter];
    turnout.votes += times * size;
    turnout.clusters += times;

    turnout.squares += times * size * size;
  }

  // Lists the cluster's parameters, and its votes in terms of their places in that list. Returns
  // its leverage: how many of the fit's parameters it determines.
  double Gather(std::span<const uint32_t> indexes) {
    members_.clear();
    residuals_.clear();
    double leverage = 0;
    for (const uint32_t index : indexes) {
      Residual& residual = residuals_.emplace_back(ResidualOf(log_, fit_, index));
      residual.AddOuterProduct(residual.count * residual.surprise * residual.surprise, apart_);
      const auto a = static_cast<Index>(residual.row[0].parameter);
      const auto b = static_cast<Index>(residual.row[1].parameter);
      leverage += residual.count * residual.information *
                  (covariance_(a, a) + covariance_(b, b) - 2 * covariance_(a, b));
      for (Term& term : std::span(residual.row).first(residual.terms)) {
        size_t& place = places_[term.parameter];
        if (place == kAbsent) {
          place = members_.size();
          members_.push_back(static_cast<Index>(term.parameter));
        }
        term.parameter = place;
      }
    }
    return leverage;
  }

  // A cluster pulls the fit towards itself, which hides a part of its gradient. This gives the
  // gradient that it has where the fit would be without it.
  void CorrectForLeverage(VectorXd& gradient) const {
    // A weak prior, for a model that has no votes outside the cluster.
    constexpr double kRidge = kSquaredPoints / (400 * 400);
    const Index width = gradient.size();
    MatrixXd own = MatrixXd::Zero(width, width);
    for (const Residual& residual : residuals_) {
      residual.AddOuterProduct(residual.count * residual.information, own);
    }
    const MatrixXd block = covariance_(members_, members_);
    MatrixXd others = block.llt().solve(MatrixXd::Identity(width, width)) - own;
    others.diagonal().array() += kRidge;
    const VectorXd step = others.llt().solve(gradient);
    gradient += own * step;
  }

  const VoteLog& log_;
  const FitOfLog& fit_;
  Index size_;
  Eigen::Map<const MatrixXd> covariance_;
  MatrixXd together_;  // The outer products of the gradients of clusters that have several votes,
  MatrixXd apart_;     // and those of the same votes, one by one.
  std::vector<Turnout> turnouts_;
  double clusters_ = 0;
  bool has_shared_ = false;

  // Of the cluster in hand.
  std::vector<size_t> places_;
  std::vector<Index> members_;
  std::vector<Residual> residuals_;
};

// In a large arena most pairs have never met, so most of the scatter is zero.
std::vector<double> Sandwich(std::span<const double> covariance, const MatrixXd& scatter) {
  const Index size = scatter.rows();
  const Eigen::Map<const MatrixXd> bread(covariance.data(), size, size);
  MatrixXd half = MatrixXd::Zero(size, size);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < size; ++i) {
      if (scatter(i, j) != 0) half.col(j) += scatter(i, j) * bread.col(i);
    }
  }
  std::vector<double> entries(covariance.size());
  Eigen::Map<MatrixXd>(entries.data(), size, size).noalias() = half * bread;
  return entries;
}

}  // namespace

Jackknife::Jackknife(const VoteLog& log, const FitOfLog& fit) : size_(fit.estimates.size()) {
  const auto add_part = [&](Part part, const ClusterKey& key_of) {
    ClusterScatter scatter(log, fit);
    log.ForEachGroup([&](const LoggedVote& vote) { return log.Counts(vote) ? key_of(vote) : 0; },
                     std::bind_front(&ClusterScatter::AddCluster, &scatter));
    for (size_t index = 0; index < log.votes.size(); ++index) {
      if (log.Counts(log.votes[index]) && key_of(log.votes[index]) == 0) scatter.AddVote(index);
    }
    turnouts_[part] = scatter.turnouts();
    if (scatter.matters()) matrices_[part] = Sandwich(fit.covariance, scatter.Excess());
  };
  add_part(kByVoter, [&](const LoggedVote& vote) { return log.VoterOf(vote); });
  add_part(kByConversation, &LoggedVote::conversation);
  if (!matrices_[kByVoter].empty() && !matrices_[kByConversation].empty()) {
    add_part(kByBoth, [&](const LoggedVote& vote) {
      const uint64_t voter = log.VoterOf(vote);
      return voter == 0 || vote.conversation == 0 ? 0 : voter << 32 | vote.conversation;
    });
  }

  MatrixXd scatter = MatrixXd::Zero(std::ssize(fit.estimates), std::ssize(fit.estimates));
  for (size_t index = 0; index < log.votes.size(); ++index) {
    if (!log.Counts(log.votes[index])) continue;
    const Residual residual = ResidualOf(log, fit, index);
    residual.AddOuterProduct(residual.count * residual.surprise * residual.surprise, scatter);
  }
  matrices_[kIndependent] = Sandwich(fit.covariance, scatter);
}

double Jackknife::Entry(size_t part, size_t row, size_t column) const {
  return matrices_[part].empty() ? 0 : matrices_[part][row * size_ + column];
}

ClusteredVariance Jackknife::Of(std::span<const Term> terms) const {
  Parts parts{};
  for (size_t part = 0; part < kParts; ++part) {
    for (const Term& row : terms) {
      for (const Term& column : terms) {
        parts[part] += row.weight * column.weight * Entry(part, row.parameter, column.parameter);
      }
    }
  }
  return Combine(parts, terms);
}

std::vector<ClusteredVariance> Jackknife::Against(std::span<const size_t> parameters,
                                                  std::span<const size_t> baseline) const {
  const double share = 1 / static_cast<double>(baseline.size());
  const auto with_baseline = [&](size_t part, size_t row) {
    double sum = 0;
    for (const size_t member : baseline) sum += Entry(part, row, member);
    return share * sum;
  };
  Parts of_baseline{};
  for (size_t part = 0; part < kParts; ++part) {
    for (const size_t member : baseline) of_baseline[part] += share * with_baseline(part, member);
  }
  std::vector<ClusteredVariance> variances;
  variances.reserve(parameters.size());
  for (const size_t parameter : parameters) {
    Parts parts = of_baseline;
    for (size_t part = 0; part < kParts; ++part) {
      parts[part] += Entry(part, parameter, parameter) - 2 * with_baseline(part, parameter);
    }
    variances.push_back(Combine(parts, std::array{Term{parameter, 1}, Term{baseline[0], -share}}));
  }
  return variances;
}

// The two-way sum can by chance come out below either of its ways, and is then raised to that.
ClusteredVariance Jackknife::Combine(const Parts& parts, std::span<const Term> terms) const {
  constexpr double kLeastFreedom = 2;
  constexpr double kMostFreedom = 1e9;
  const double two_way = parts[kByVoter] + parts[kByConversation] - parts[kByBoth];
  ClusteredVariance variance{
      .independent = std::max(parts[kIndependent], 0.0),
      .excess = std::max({two_way, parts[kByVoter], parts[kByConversation], 0.0}),
      .degrees_of_freedom = kMostFreedom};
  if (variance.excess == 0) return variance;

  // The excess is known only as well as the clusters of the sum's main terms allow. The larger its
  // share of the variance, the more that matters.
  const Part way = parts[kByVoter] > parts[kByConversation] ? kByVoter : kByConversation;
  double heaviest = 0;
  for (const Term& term : terms) heaviest = std::max(heaviest, std::abs(term.weight));
  double clusters = kMostFreedom;
  for (const Term& term : terms) {
    if (std::abs(term.weight) < heaviest) continue;
    clusters = std::min(clusters, turnouts_[way][term.parameter].effective_clusters());
  }
  const double dilution = (variance.independent + variance.excess) / variance.excess;
  variance.degrees_of_freedom =
      std::min(std::max(clusters - 1, kLeastFreedom) * dilution, kMostFreedom);
  return variance;
}

}  // namespace joust::arena
