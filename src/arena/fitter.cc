#include "arena/fitter.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "arena/graph.h"

namespace joust::arena {
namespace {

constexpr double kPriorDeviation = 400 / kPointsPerLogOdds;
constexpr double kPriorPrecision = 1 / (kPriorDeviation * kPriorDeviation);
constexpr int64_t kSettledVotes = 30;  // Decisive votes, below which the sandwich is too narrow.

// Whether the votes cannot tell an estimate from the features' effects, so that a prior decides.
bool IsConfounded(const Variance& variance) { return variance.assumed > variance.posterior / 10; }

double StandardError(const Variance& variance, bool provisional) {
  const double robust = variance.sandwich + variance.assumed;
  return kPointsPerLogOdds * std::sqrt(provisional ? std::max(robust, variance.posterior) : robust);
}

}  // namespace

void Fitter::Add(const PairTally& tally, Features features) {
  if (tally.total() == 0 || tally.a == tally.b) return;
  observations_.push_back({.a = Enter(tally.a, tally.a_wins, tally.b_wins, tally.total()),
                           .b = Enter(tally.b, tally.b_wins, tally.a_wins, tally.total()),
                           .won = static_cast<double>(tally.a_wins),
                           .lost = static_cast<double>(tally.b_wins),
                           .drawn = static_cast<double>(tally.ties + tally.both_bad),
                           .features = features});
}

Fitter::Fit Fitter::Solve(const std::optional<Anchor>& anchor, size_t features) const {
  const std::vector<Group> groups = Groups(anchor);
  const std::vector<size_t> tier_sizes = TierSizes();
  Regression regression(observations_, models_.size(), Priors(groups, tier_sizes, features));

  std::map<std::string, Rating> ratings;
  for (size_t number = 0; number < groups.size(); ++number) {
    const double level = anchor && groups[number].anchor ? anchor->rating : kMeanRating;
    for (Rating& rating : Rate(groups[number], regression, tier_sizes, level)) {
      rating.group = number;
      ratings.emplace(models_[rating.index].id, rating);
    }
  }
  std::vector<Effect> effects(features);
  for (size_t i = 0; i < features; ++i) effects[i] = Measure(i, regression);
  return {{std::move(ratings), std::move(regression).TakeCovariance(), anchor ? anchor->id : ""},
          std::move(effects)};
}

size_t Fitter::Enter(std::string_view id, int64_t wins, int64_t losses, int64_t battles) {
  const auto [entry, is_new] = indices_.try_emplace(id, models_.size());
  if (is_new) models_.push_back({id});
  Model& model = models_[entry->second];
  model.battles += battles;
  model.decisive += wins + losses;
  model.wins += wins;
  return entry->second;
}

// The anchor's comes first, then the larger. Names only order groups that are otherwise alike.
std::vector<Fitter::Group> Fitter::Groups(const std::optional<Anchor>& anchor) const {
  Graph met(models_.size());
  for (const Observation& votes : observations_) {
    met.AddEdge(votes.a, votes.b);
    met.AddEdge(votes.b, votes.a);
  }
  std::vector<Group> groups;
  for (std::vector<size_t>& members : met.StrongComponents()) {
    Group& group = groups.emplace_back(std::move(members));
    std::ranges::sort(group.members, {}, [&](size_t i) { return models_[i].id; });
    for (const size_t i : group.members) {
      group.battles += models_[i].battles;
      if (anchor && models_[i].id == anchor->id) group.anchor = i;
    }
  }
  std::ranges::sort(groups, {}, [&](const Group& group) {
    return std::tuple(!group.anchor, -std::ssize(group.members), -group.battles,
                      models_[group.members.front()].id);
  });
  return groups;
}

// For each model, the size of its tier: the models that it has scored against, and that have scored
// against it, directly or through others. The likelihood of a group has a maximum only if the group
// is a single tier.
std::vector<size_t> Fitter::TierSizes() const {
  Graph scored(models_.size());
  for (const Observation& votes : observations_) {
    if (votes.won + votes.drawn > 0) scored.AddEdge(votes.a, votes.b);
    if (votes.lost + votes.drawn > 0) scored.AddEdge(votes.b, votes.a);
  }
  std::vector<size_t> sizes(models_.size());
  for (const std::vector<size_t>& tier : scored.StrongComponents()) {
    for (const size_t i : tier) sizes[i] = tier.size();
  }
  return sizes;
}

// The likelihood ignores a shift of a whole group. So a prior on one member alone fixes the shift
// and moves no difference.
std::vector<double> Fitter::Priors(std::span<const Group> groups,
                                   std::span<const size_t> tier_sizes, size_t features) const {
  std::vector<double> precisions(models_.size() + features, kPriorPrecision);
  for (const Group& group : groups) {
    if (tier_sizes[group.members.front()] < group.members.size()) continue;
    for (const size_t i : group.members) precisions[i] = 0;
    const size_t busiest =
        std::ranges::max(group.members, {}, [&](size_t i) { return models_[i].battles; });
    precisions[busiest] = static_cast<double>(models_[busiest].battles);
  }
  return precisions;
}

// `level` is the rating of the group's anchor, or else of its mean.
std::vector<Rating> Fitter::Rate(const Group& group, const Regression& regression,
                                 std::span<const size_t> tier_sizes, double level) const {
  const auto unsettled = [&](size_t i) {
    return models_[i].decisive < kSettledVotes || 2 * tier_sizes[i] <= group.members.size();
  };
  const std::vector<size_t> baseline = group.anchor ? std::vector{*group.anchor} : group.members;
  double origin = 0;
  for (const size_t i : baseline) origin += regression.estimate(i);
  origin /= static_cast<double>(baseline.size());

  const std::vector<Variance> variances = regression.Variances(group.members, baseline);
  std::vector<Rating> ratings(group.members.size());
  for (size_t member = 0; member < ratings.size(); ++member) {
    const size_t i = group.members[member];
    const bool provisional = unsettled(i) || (group.anchor && unsettled(*group.anchor)) ||
                             IsConfounded(variances[member]);
    ratings[member] = {.rating = level + kPointsPerLogOdds * (regression.estimate(i) - origin),
                       .se = StandardError(variances[member], provisional),
                       .battles = models_[i].battles,
                       .wins = models_[i].wins,
                       .provisional = provisional,
                       .anchored = group.anchor.has_value(),
                       .voters = models_[i].battles,
                       .effective_voters = static_cast<double>(models_[i].battles),
                       .index = i};
  }
  return ratings;
}

Effect Fitter::Measure(size_t feature, const Regression& regression) const {
  int64_t decisive = 0;
  for (const Model& model : models_) decisive += model.wins;
  const size_t parameter = models_.size() + feature;
  const Variance variance = regression.Variances({&parameter, 1}, {}).front();
  const bool provisional = decisive < kSettledVotes || IsConfounded(variance);
  return {.points = kPointsPerLogOdds * regression.estimate(parameter),
          .se = StandardError(variance, provisional),
          .provisional = provisional};
}

}  // namespace joust::arena
