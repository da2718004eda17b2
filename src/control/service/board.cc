#include "control/service/board.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include <cmath>
#include "arena/bradley_terry.h"
#include "arena/clustering.h"

namespace joust::control {
namespace {

// The entrants, and then the other rated models, as they show how much models differ and how much
// luck there is in leading them. Where those are too many, it takes the entrants' closest rivals.
std::vector<arena::Candidate> CandidatesOf(const Board::Inputs& inputs) {
  constexpr size_t kMostEstimated = 100;
  const std::set<std::string_view> entrants(inputs.entrants.begin(), inputs.entrants.end());
  std::map<std::string_view, int64_t> votes_with_entrants;
  for (const arena::PairTally& tally : inputs.tallies) {
    votes_with_entrants[tally.a] += entrants.contains(tally.b) ? tally.total() : 0;
    votes_with_entrants[tally.b] += entrants.contains(tally.a) ? tally.total() : 0;
  }
  std::set<std::pair<int64_t, std::string_view>> others;
  for (const auto& [id, votes] : votes_with_entrants) {
    if (!entrants.contains(id)) others.emplace(-votes, id);
  }
  std::vector<arena::Candidate> candidates;
  const auto add = [&](const std::string& id) {
    const auto prior = inputs.priors.find(id);
    candidates.push_back({id, prior == inputs.priors.end() ? arena::Prior() : prior->second});
  };
  for (const std::string& id : inputs.entrants) add(id);
  for (const std::string_view id : std::views::values(others)) {
    if (candidates.size() < kMostEstimated) add(std::string(id));
  }
  return candidates;
}

}  // namespace

Board::Board(Time now, Inputs inputs)
    : fitted(now),
      plain(arena::FitSnapshot(inputs.tallies, inputs.anchor)),
      controlled(arena::FitControlledRatings(inputs.by_length, inputs.anchor)) {
  if (inputs.clustering) {
    plain.Widen(inputs.clustering);
    for (auto& [id, rating] : controlled.ratings) inputs.clustering->Widen(id, rating);
  }
  estimates = {CandidatesOf(inputs), inputs.tallies, plain};
  scaled_ = estimates.OnScaleOf(plain);
  tallies = std::move(inputs.tallies);
  entrants_ = std::move(inputs.entrants);
}

arena::PairTally Board::Between(const std::string& a, const std::string& b) const {
  const auto shown_as = [&](const std::string& first, const std::string& second) {
    const auto found = std::ranges::equal_range(
        tallies, std::tie(first, second), {},
        [](const arena::PairTally& each) { return std::tie(each.a, each.b); });
    return found.empty() ? arena::PairTally() : found.front();
  };
  const arena::PairTally one = shown_as(a, b);
  const arena::PairTally other = shown_as(b, a);
  return {a,
          b,
          one.a_wins + other.b_wins,
          one.b_wins + other.a_wins,
          one.ties + other.ties,
          one.both_bad + other.both_bad};
}

std::optional<arena::Rating> Board::Lead(const std::string& a, const std::string& b) const {
  const arena::Rating* first = plain.Find(a);
  const arena::Rating* second = plain.Find(b);
  if (!first || !second || first == second || first->group != second->group) return std::nullopt;
  return arena::Rating{first->rating - second->rating,
                       std::sqrt(plain.DifferenceVariance(*first, *second))};
}

std::optional<Estimate> Board::EstimateOf(const std::string& id) const {
  return estimates.IndexOf(id).transform([this](size_t index) { return scaled_[index]; });
}

std::optional<double> Board::ChanceOfBest(const std::string& id) const {
  const size_t index = estimates.IndexOf(id).value_or(SIZE_MAX);
  return index < entrants_.size() ? std::optional(Sampled().p_best[index]) : std::nullopt;
}

const Json& Board::outlook() const {
  std::call_once(describing_, [this] {
    described_ = std::make_shared<const Json>(
        entrants_.empty() ? Json()
                          : arena::DescribeOutlook(BeliefAboutEntrants(), Sampled(), entrants_));
  });
  return *described_;
}

arena::Belief Board::BeliefAboutEntrants() const {
  return estimates.belief().Among(
      std::vector(std::from_range, std::views::iota(0UZ, entrants_.size())));
}

const arena::Outlook& Board::Sampled() const {
  std::call_once(sampling_, [this] { sampled_ = arena::OutlookOf(BeliefAboutEntrants()); });
  return sampled_;
}

}  // namespace joust::control
