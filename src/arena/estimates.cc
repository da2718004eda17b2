#include "arena/estimates.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include "arena/regression.h"

namespace joust::arena {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// A judge is useless with this chance. Otherwise its slope is normal, in standard deviations of the
// residual: at 1 the judge correlates 0.7 with people, and at 2 it is 0.9. A judge that people
// contradict is thus ignored. To read it in reverse would recommend its worst model unseen.
constexpr double kUselessJudge = 0.2;
constexpr double kUsualSlope = 1.5;
constexpr double kSlopeDeviation = 0.65;
constexpr double kMeanSquareSlope = kUsualSlope * kUsualSlope + kSlopeDeviation * kSlopeDeviation;

// The standard deviation of the true ratings, in points, has a log-normal prior. It is tried at
// these values, each a constant factor above the last.
constexpr double kUsualSpread = 40;
constexpr double kSpreadLogDeviation = 1;
constexpr double kLeastSpread = 6;
constexpr double kSpreadStep = 1.45;
constexpr int kSpreads = 13;

// The variance of a factor's effects, as a multiple of the residual's. Each is equally likely.
constexpr std::array kEffectSizes{0.1, 1.0, 5.0};

// A normal approximation of the votes' likelihood: exp(pull' x - x' information x / 2).
struct Likelihood {
  MatrixXd information;
  VectorXd pull;
};

// A tie says more than a coin toss between a win and a loss would, and votes that share a voter or
// a conversation say less than independent ones.
double WeightOf(const PairTally& tally, double usual_decisive, const RatingSnapshot& plain) {
  constexpr double kWorthOfUsual = 20;  // In votes, so that a few ties do not pass for precision.
  constexpr double kLeastDecisive = 0.3;
  const double decisive =
      std::max(kLeastDecisive,
               (static_cast<double>(tally.a_wins + tally.b_wins) + kWorthOfUsual * usual_decisive) /
                   (static_cast<double>(tally.total()) + kWorthOfUsual));
  const Rating* a = plain.clustering() ? plain.Find(tally.a) : nullptr;
  const Rating* b = plain.clustering() ? plain.Find(tally.b) : nullptr;
  if (a == nullptr || b == nullptr) return 1 / decisive;
  return 1 / (decisive + plain.DesignEffect(*a, *b) - 1);
}

// The share of votes that have a winner. Each pair weighs the same, as twins tie all the time.
double UsualDecisiveShare(std::span<const PairTally> tallies) {
  constexpr double kAssumedPairs = 5;  // Without a tie.
  double sum = kAssumedPairs;
  double pairs = kAssumedPairs;
  for (const PairTally& tally : tallies) {
    if (tally.total() == 0) continue;
    sum += static_cast<double>(tally.a_wins + tally.b_wins) / static_cast<double>(tally.total());
    ++pairs;
  }
  return sum / pairs;
}

std::vector<Observation> ObservationsOf(const Estimates& estimates,
                                        std::span<const PairTally> tallies,
                                        const RatingSnapshot& plain) {
  const double usual_decisive = UsualDecisiveShare(tallies);
  std::vector<Observation> observations;
  for (const PairTally& tally : tallies) {
    if (tally.total() == 0) continue;
    const std::optional<size_t> a = estimates.IndexOf(tally.a);
    const std::optional<size_t> b = estimates.IndexOf(tally.b);
    if (!a || !b || a == b) continue;
    const double weight = WeightOf(tally, usual_decisive, plain);
    observations.push_back({*a, *b, weight * static_cast<double>(tally.a_wins),
                            weight * static_cast<double>(tally.b_wins),
                            weight * static_cast<double>(tally.ties + tally.both_bad)});
  }
  return observations;
}

// It is taken at the mode under a moderate prior, which exists on any votes and is near the result.
Likelihood Approximate(std::span<const Observation> observations, size_t models) {
  constexpr double kPrecision = kSquaredPoints / (150 * 150);
  const std::vector<double> found = FindMode(observations, models, std::vector(models, kPrecision));
  const Index size = std::ssize(found);
  const VectorXd mode = Eigen::Map<const VectorXd>(found.data(), size);
  MatrixXd information = MatrixXd::Zero(size, size);
  for (const Observation& votes : observations) {
    const auto a = static_cast<Index>(votes.a);
    const auto b = static_cast<Index>(votes.b);
    const double p = WinChance((mode[a] - mode[b]) * kPointsPerLogOdds);
    const double weight = (votes.won + votes.lost + votes.drawn) * p * (1 - p);
    information(a, a) += weight;
    information(b, b) += weight;
    information(a, b) -= weight;
    information(b, a) -= weight;
  }
  const VectorXd pull = information * mode + kPrecision * mode;
  return {information / kSquaredPoints, pull / kPointsPerLogOdds};
}

// A normal prior on the ratings, up to its scale.
struct PriorShape {
  VectorXd mean;
  MatrixXd covariance;
};

// A contest says nothing of how its models stand to any others.
void AddJudge(std::span<const Candidate> candidates, PriorShape& shape) {
  std::map<std::string_view, std::vector<Index>> contests;
  VectorXd scores = VectorXd::Zero(std::ssize(candidates));
  for (Index i = 0; i < scores.size(); ++i) {
    const Prior& prior = candidates[i].prior;
    shape.covariance(i, i) += kMeanSquareSlope * prior.doubt;
    if (!prior.contest.empty()) contests[prior.contest].push_back(i);
  }
  for (const std::vector<Index>& members : std::views::values(contests)) {
    double mean = 0;
    for (const Index i : members) mean += candidates[i].prior.score;
    mean /= static_cast<double>(members.size());
    for (const Index i : members) {
      scores[i] = candidates[i].prior.score - mean;
      if (std::ssize(members) == scores.size()) continue;
      for (const Index j : members) shape.covariance(i, j) += kMeanSquareSlope;
    }
  }
  shape.mean = kUsualSlope * scores;
  shape.covariance += kSlopeDeviation * kSlopeDeviation * scores * scores.transpose();
}

// Entry (i, j) is the number of levels that i and j share. One that lacks a factor has a level of
// its own. It is empty if no two share one.
MatrixXd SharedLevels(std::span<const Candidate> candidates) {
  std::set<std::string_view> factors;
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Index>> holders;
  const Index size = std::ssize(candidates);
  for (Index i = 0; i < size; ++i) {
    for (const auto& [factor, level] : candidates[i].prior.levels) {
      holders[{factor, level}].push_back(i);
    }
  }
  MatrixXd shared = MatrixXd::Zero(size, size);
  for (const auto& [level, members] : holders) {
    if (members.size() < 2 || std::ssize(members) == size) continue;
    factors.insert(level.first);
    for (const Index i : members) {
      for (const Index j : members) ++shared(i, j);
    }
  }
  shared.diagonal().setConstant(static_cast<double>(factors.size()));
  return factors.empty() ? MatrixXd() : shared;
}

std::vector<PriorShape> ShapesOf(std::span<const Candidate> candidates, bool with_judge) {
  const Index size = std::ssize(candidates);
  PriorShape base{VectorXd::Zero(size), MatrixXd::Identity(size, size)};
  if (with_judge) AddJudge(candidates, base);
  const MatrixXd shared = SharedLevels(candidates);
  if (shared.size() == 0) return {base};
  std::vector<PriorShape> shapes;
  shapes.reserve(kEffectSizes.size());
  for (const double effect : kEffectSizes) {
    shapes.push_back({base.mean, base.covariance + effect * shared});
  }
  return shapes;
}

double LogDeterminant(const Eigen::LLT<MatrixXd>& factor) {
  return 2 * factor.matrixLLT().diagonal().array().log().sum();
}

// The posterior under one shape at one spread.
struct Hypothesis {
  double log_weight;
  VectorXd mean;
  Eigen::LLT<MatrixXd> precision;
};

void AddHypotheses(const PriorShape& shape, const Likelihood& votes,
                   std::vector<Hypothesis>& hypotheses) {
  const Index size = shape.mean.size();
  const auto count = static_cast<double>(size);
  const Eigen::LLT<MatrixXd> factor(shape.covariance);
  const MatrixXd inverse = factor.solve(MatrixXd::Identity(size, size));
  const VectorXd prior_pull = inverse * shape.mean;
  const double own_spread =
      std::sqrt((shape.covariance.trace() + shape.mean.squaredNorm()) / count);
  for (int step = 0; step < kSpreads; ++step) {
    const double spread = kLeastSpread * std::pow(kSpreadStep, step);
    const double scale = spread / own_spread;
    const MatrixXd precision = votes.information + inverse / (scale * scale);
    const VectorXd pull = votes.pull + prior_pull / scale;
    Hypothesis& each = hypotheses.emplace_back(0, VectorXd(), Eigen::LLT<MatrixXd>(precision));
    each.mean = each.precision.solve(pull);
    const double evidence = pull.dot(each.mean) - prior_pull.dot(shape.mean) -
                            LogDeterminant(each.precision) - LogDeterminant(factor) -
                            2 * count * std::log(scale);
    const double oddness = std::log(spread / kUsualSpread) / kSpreadLogDeviation;
    each.log_weight = (evidence - oddness * oddness) / 2;
  }
}

// The normal distribution with the mean and the covariance of the hypotheses' mixture.
Belief Mix(std::span<const Hypothesis> hypotheses) {
  constexpr double kNegligibleWeight = 0.01;

  const double best = std::ranges::max(std::views::transform(hypotheses, &Hypothesis::log_weight));

  const Index size = hypotheses.front().mean.size();
  VectorXd mean = VectorXd::Zero(size);
  MatrixXd moment = MatrixXd::Zero(size, size);
  double total = 0;
  for (const Hypothesis& each : hypotheses) {
    const double weight = std::exp(each.log_weight - best);
    if (weight < kNegligibleWeight) continue;
    total += weight;
    mean += weight * each.mean;
    const MatrixXd covariance = each.precision.solve(MatrixXd::Identity(size, size));
    moment += weight * covariance;
    moment += weight * each.mean * each.mean.transpose();
  }
  mean /= total;
  moment /= total;
  moment -= mean * mean.transpose();
  return {{mean.begin(), mean.end()}, {moment.data(), moment.data() + moment.size()}};
}

}  // namespace

void PutScores(std::span<const std::optional<Estimate>> ratings, const std::string& contest,
               std::span<Candidate> candidates) {
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const std::optional<Estimate>& rating : ratings) {
    if (!rating) continue;
    ++count;
    sum += rating->value;
    squares += rating->value * rating->value + rating->variance;
  }
  if (count < 2) return;
  // Beyond this, a judge's gaps are seldom its own quirks alone, so they count for more.
  constexpr double kWidestDeviation = 120;
  const double variance =
      std::min(squares / count - std::pow(sum / count, 2), kWidestDeviation * kWidestDeviation);
  for (const auto& [rating, candidate] : std::views::zip(ratings, candidates)) {
    if (!rating || variance <= 0) continue;
    candidate.prior.contest = contest;
    candidate.prior.score = (rating->value - sum / count) / std::sqrt(variance);
    candidate.prior.doubt = std::min(rating->variance / variance, 1.0);
  }
}

std::vector<Candidate> JudgedCandidates(std::span<const PairTally> votes,
                                        std::span<const PairTally> verdicts) {
  std::set<std::string> ids;
  std::vector<Candidate> candidates;
  const auto add_models_of = [&](std::span<const PairTally> tallies) {
    for (const PairTally& tally : tallies) {
      for (const std::string& id : {tally.a, tally.b}) {
        if (tally.total() > 0 && ids.insert(id).second) candidates.push_back({id});
      }
    }
  };
  add_models_of(verdicts);
  const std::vector<Estimate> ratings = Estimates(candidates, verdicts).OnScaleOf({});
  PutScores(std::vector<std::optional<Estimate>>(ratings.begin(), ratings.end()), "judge",
            candidates);
  add_models_of(votes);
  return candidates;
}

Estimates::Estimates(std::span<const Candidate> candidates, std::span<const PairTally> tallies,
                     const RatingSnapshot& plain) {
  if (candidates.empty()) return;
  bool has_judge = false;
  for (const auto& [id, prior] : candidates) {
    indexes_.emplace(id, ids_.size());
    ids_.push_back(id);
    has_judge |= !prior.contest.empty();
  }
  const Likelihood votes = Approximate(ObservationsOf(*this, tallies, plain), candidates.size());
  std::vector<Hypothesis> hypotheses;
  for (const PriorShape& shape : ShapesOf(candidates, false))
    AddHypotheses(shape, votes, hypotheses);
  belief_ = Mix(hypotheses);
  if (!has_judge) return;

  without_judge_ = belief_;
  for (Hypothesis& each : hypotheses)
    each.log_weight += std::log(kUselessJudge / (1 - kUselessJudge));
  for (const PriorShape& shape : ShapesOf(candidates, true))
    AddHypotheses(shape, votes, hypotheses);
  belief_ = Mix(hypotheses);
}

std::optional<size_t> Estimates::IndexOf(const std::string& id) const {
  const auto found = indexes_.find(id);
  return found == indexes_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Estimate> Estimates::OnScaleOf(const RatingSnapshot& plain) const {
  std::vector<size_t> baseline;
  double level = 0;
  const bool anchored =
      plain.Find(plain.anchor_id()) != nullptr && indexes_.contains(plain.anchor_id());
  for (size_t i = 0; i < ids_.size(); ++i) {
    const Rating* rating = plain.Find(ids_[i]);
    if (!rating || rating->group > 0 || (anchored && ids_[i] != plain.anchor_id())) continue;
    baseline.push_back(i);
    level += rating->rating;
  }
  level = baseline.empty() ? kMeanRating : level / static_cast<double>(baseline.size());
  if (baseline.empty()) baseline.assign_range(std::views::iota(0UZ, ids_.size()));

  const double share = 1 / static_cast<double>(baseline.size());
  std::vector<Term> terms;
  terms.reserve(baseline.size());
  for (const size_t member : baseline) terms.push_back({member, share});
  const Estimate origin = belief_.Of(terms);
  std::vector<Estimate> estimates(ids_.size(), origin);
  for (size_t i = 0; i < estimates.size(); ++i) {
    double variance = belief_.Covariance(i, i) + origin.variance;
    for (const size_t member : baseline) variance -= 2 * share * belief_.Covariance(i, member);
    estimates[i].value = level + belief_.means[i] - origin.value;
    estimates[i].variance = std::max(variance, 0.0);
  }
  return estimates;
}

}  // namespace joust::arena
