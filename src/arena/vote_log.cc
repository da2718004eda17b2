#include "arena/vote_log.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "arena/regression.h"
#include "arena/snapshot.h"
#include "arena/vote_counter.h"

namespace joust::arena {

float ScoreOf(Verdict verdict) {
  return std::array{1.0F, 0.0F, 0.5F, 0.5F}[std::to_underlying(verdict)];
}

std::vector<PairTally> VoteLog::Tallies() const {
  VoteCounter counter(models);
  for (const LoggedVote& vote : votes) {
    if (!Counts(vote)) continue;
    // Whoever filled the log has checked its total.
    std::ignore = counter.AddShare(vote.a, vote.b, vote.score, static_cast<int64_t>(vote.count));
  }
  return counter.Tallies();
}

void VoteLog::ForEachGroup(const std::function<uint64_t(const LoggedVote&)>& key_of,
                           const std::function<void(std::span<const uint32_t>)>& visit) const {
  std::vector<std::pair<uint64_t, uint32_t>> keyed;
  for (uint32_t index = 0; index < votes.size(); ++index) {
    if (const uint64_t key = key_of(votes[index]); key != 0) keyed.emplace_back(key, index);
  }
  std::ranges::sort(keyed);
  std::vector<uint32_t> group;
  for (size_t i = 0; i < keyed.size(); ++i) {
    group.push_back(keyed[i].second);
    if (i + 1 < keyed.size() && keyed[i + 1].first == keyed[i].first) continue;
    visit(group);
    group.clear();
  }
}

std::vector<double> RoughRatings(const VoteLog& log, const std::vector<bool>& left_out) {
  constexpr double kPrecision = kSquaredPoints / (150 * 150);
  std::unordered_map<uint64_t, Observation> pairs;
  for (const LoggedVote& vote : log.votes) {
    if (!log.Counts(vote) || left_out[vote.voter]) continue;
    Observation& pair =
        pairs.try_emplace(uint64_t{vote.a} << 32 | vote.b, vote.a, vote.b).first->second;
    pair.won += vote.count * vote.score;
    pair.lost += vote.count * (1 - vote.score);
  }
  const size_t models = log.models.size();
  if (pairs.empty()) return std::vector<double>(models);
  std::vector<double> ratings = FindMode(std::vector(std::from_range, std::views::values(pairs)),
                                         models, std::vector(models, kPrecision));
  for (double& rating : ratings) rating *= kPointsPerLogOdds;
  return ratings;
}

}  // namespace joust::arena
