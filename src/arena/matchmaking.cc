#include "arena/matchmaking.h"

#include <algorithm>
#include <cassert>
#include <map>
#include <numeric>

namespace joust::arena {
namespace {

// Each candidate's battles, or 0 outside the group of linked models that holds most of them.
std::vector<int64_t> LinkedBattles(const RatingSnapshot& plain,
                                   std::span<const std::string> candidates) {
  std::map<size_t, int> members;
  for (const std::string& id : candidates) {
    if (const Rating* rating = plain.Find(id)) ++members[rating->group];
  }
  const auto largest =
      std::ranges::max_element(members, {}, [](const auto& group) { return group.second; });
  std::vector<int64_t> battles;
  battles.reserve(candidates.size());
  for (const std::string& id : candidates) {
    const Rating* rating = plain.Find(id);
    battles.push_back(rating && rating->group == largest->first ? rating->battles : 0);
  }
  return battles;
}

// One that was deployed after the estimates were made is taken to be level with the leader.
Belief BeliefAbout(std::span<const std::string> candidates, const Estimates& estimates,
                   const Belief& known) {
  constexpr double kUnknownDeviation = 100;
  // Draws that vary less than the belief find the best sooner, as other shares do the exploring.
  constexpr double kShareOfVariance = 0.5;
  const size_t count = candidates.size();
  std::vector<std::optional<size_t>> indexes;
  indexes.reserve(count);
  for (const std::string& id : candidates) indexes.push_back(estimates.IndexOf(id));
  const double top = known.size() == 0 ? 0 : known.means[known.Leader()];
  Belief belief{std::vector(count, top), std::vector<double>(count * count)};
  for (size_t i = 0; i < count; ++i) {
    belief.covariance[i * count + i] = kUnknownDeviation * kUnknownDeviation;
    const std::optional<size_t> row = indexes[i];
    if (!row) continue;
    belief.means[i] = known.means[*row];
    for (size_t j = 0; j < count; ++j) {
      if (const auto column = indexes[j]) {
        belief.covariance[i * count + j] = known.Covariance(*row, *column);
      }
    }
  }
  for (double& entry : belief.covariance) entry *= kShareOfVariance;
  return belief;
}

}  // namespace

std::pair<size_t, size_t> PickPair(size_t count, uint64_t seed) {
  assert(count >= 2);
  Random random(seed);
  const size_t first = random.Below(count);
  return {first, (first + 1 + random.Below(count - 1)) % count};
}

Matchmaker::Matchmaker(const RatingSnapshot& plain, const Estimates& estimates,
                       std::span<const std::string> candidates, const MatchPolicy& policy)
    : policy_(policy), count_(candidates.size()) {
  assert(candidates.size() >= 2 && policy.keep >= 1);
  if (policy.pairing == Pairing::kUniform) return;
  const Belief unjudged = BeliefAbout(candidates, estimates, estimates.belief_without_judge());
  samplers_.emplace_back(BeliefAbout(candidates, estimates, estimates.belief()));
  samplers_.emplace_back(unjudged);
  const std::vector<int64_t> battles = LinkedBattles(plain, candidates);
  FindCut(unjudged, battles);
  FindNewcomers(battles);
}

std::pair<size_t, size_t> Matchmaker::Pick(uint64_t seed) const {
  if (samplers_.empty()) return PickPair(count_, seed);
  Random random(seed);
  const auto [first, second] = PickAdaptively(random);
  return random.Below(2) == 0 ? std::pair(first, second) : std::pair(second, first);
}

// The least tried of the top is mostly the model at the cut, as those above it are drawn more
// often. Going by battles makes sure that none keeps a place at the top by being left alone.
void Matchmaker::FindCut(const Belief& belief, std::span<const int64_t> battles) {
  if (count_ <= policy_.keep || std::ranges::max(battles) == 0) return;
  std::vector<size_t> ranking(count_);
  std::ranges::iota(ranking, 0);
  std::ranges::stable_sort(ranking, {},
                           [&](size_t i) { return std::pair(battles[i] == 0, -belief.means[i]); });
  cut_candidate_ = std::ranges::min(std::span(ranking).first(policy_.keep), {},
                                    [&](size_t i) { return battles[i]; });
  outsiders_.assign_range(std::span(ranking).subspan(policy_.keep));
}

// While all have few battles, none needs help.
void Matchmaker::FindNewcomers(std::span<const int64_t> battles) {
  constexpr int64_t kTimesFewer = 10;
  const int64_t mean = std::reduce(battles.begin(), battles.end()) / std::ssize(battles);
  for (size_t i = 0; i < count_; ++i) {
    if (battles[i] < std::min(policy_.newcomer_battles, mean / kTimesFewer))
      newcomers_.push_back(i);
  }
}

std::pair<size_t, size_t> Matchmaker::PickAdaptively(Random& random) const {
  const double lot = random.Uniform();
  if (lot < policy_.cut_share) {
    if (outsiders_.empty()) return PickPair(count_, random());
    return {cut_candidate_, outsiders_[random.Below(outsiders_.size())]};
  }
  const RatingSampler& sampler = samplers_[lot >= 1 - policy_.unjudged_share ? 1 : 0];
  const bool welcome = !newcomers_.empty() && lot < policy_.cut_share + policy_.newcomer_share;
  const size_t first = welcome ? newcomers_[random.Below(newcomers_.size())]
                               : sampler.DrawBest(std::nullopt, random);
  return {first, sampler.DrawBest(first, random)};
}

}  // namespace joust::arena
