#include "arena/strengths.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "arena/regression.h"

namespace joust::arena {
namespace {

// The priors' standard deviations, in log odds. The first is 250 points. Under a wider one, the
// interval of a contender that wins every time stays too wide to show that.
constexpr double kStrengthPriorSpread = 1.44;
constexpr double kLengthPriorSpread = 2;

// Its models have no names.
VoteLog LogOf(std::span<const Outcome> outcomes) {
  VoteLog log;
  for (const Outcome& each : outcomes) {
    if (each.voter >= log.voters.size()) log.voters.resize(each.voter + 1);
    log.votes.push_back({.a = static_cast<uint32_t>(each.a),
                         .b = static_cast<uint32_t>(each.b),
                         .voter = each.voter,
                         .conversation = static_cast<uint32_t>(each.conversation + 1),
                         .score = static_cast<float>(each.score)});
  }
  return log;
}

}  // namespace

double LengthLead(size_t a_chars, size_t b_chars) {
  if (a_chars == 0 || b_chars == 0) return 0;
  const auto a = static_cast<double>(a_chars);
  const auto b = static_cast<double>(b_chars);
  return (a - b) / (a + b);
}

std::vector<Term> TermsOfLead(std::span<const size_t> group, std::span<const size_t> others) {
  std::map<size_t, double> weights;
  for (const size_t each : group) weights[each] += 1 / static_cast<double>(group.size());
  for (const size_t each : others) weights[each] -= 1 / static_cast<double>(others.size());
  std::vector<Term> terms;
  terms.reserve(weights.size());
  for (const auto& [parameter, weight] : weights) terms.push_back({parameter, weight});
  return terms;
}

Strengths::Strengths(size_t contenders, std::span<const Outcome> outcomes)
    : comparisons_(contenders) {
  std::set<size_t> conversations;
  std::vector<Observation> observations;
  observations.reserve(outcomes.size());
  for (const auto& [conversation, a, b, score, length, voter] : outcomes) {
    observations.push_back({.a = a, .b = b, .won = score, .lost = 1 - score, .features = {length}});
    ++comparisons_[a];
    ++comparisons_[b];
    conversations.insert(conversation);
  }
  conversations_ = conversations.size();
  std::vector precisions(contenders, std::pow(kStrengthPriorSpread, -2));
  precisions.push_back(std::pow(kLengthPriorSpread, -2));
  Regression regression(observations, contenders, precisions);
  for (size_t i = 0; i < precisions.size(); ++i) estimates_.push_back(regression.estimate(i));
  posterior_ = std::move(regression).TakeCovariance();

  std::vector<size_t> parameters(contenders);
  std::ranges::iota(parameters, 0UZ);
  const std::vector lengths(std::from_range, std::views::transform(outcomes, &Outcome::length));
  jackknife_ = Jackknife(LogOf(outcomes), {parameters, estimates_, posterior_, lengths});
}

Estimate Strengths::Lead(std::span<const size_t> group, std::span<const size_t> others) const {
  return Sum(TermsOfLead(group, others));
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
  for (const Term& row : terms) {
    value += row.weight * estimates_[row.parameter];
    for (const Term& column : terms) {
      posterior += row.weight * column.weight *
                   posterior_[row.parameter * estimates_.size() + column.parameter];
    }
  }
  const ClusteredVariance clustered = jackknife_.Of(terms);
  const double variance = std::max(posterior, clustered.independent + clustered.excess);
  return {.value = value * kPointsPerLogOdds,
          .variance = variance * kSquaredPoints,
          .degrees_of_freedom = std::clamp(static_cast<double>(conversations_) - 1, 1.0,
                                           clustered.degrees_of_freedom)};
}

}  // namespace joust::arena
