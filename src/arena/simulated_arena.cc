#include "arena/simulated_arena.h"

#include <algorithm>

#include "arena/bradley_terry.h"
#include "arena/clustering.h"
#include "arena/rotation.h"
#include "arena/screening.h"
#include "arena/succession.h"

namespace joust::arena {

std::string SimulatedArena::Deploy(double true_rating, Prior prior) {
  std::string id = std::to_string(true_ratings_.size());
  for (const std::string& other : log_.models) tallies_.push_back({id, other});
  true_ratings_.push_back(true_rating);
  candidates_.push_back({id, std::move(prior)});
  log_.models.push_back(id);
  deployed_.push_back(id);
  estimates_.reset();
  return id;
}

void SimulatedArena::Rotate(size_t places, const Quorum& quorum) {
  loaded_.assign_range(std::span(deployed_).first(places));
  champion_ = deployed_.front();
  quorum_ = quorum;
}

void SimulatedArena::Play(int64_t votes, const MatchPolicy& policy) {
  const Estimates none;
  const Estimates& known = policy.pairing == Pairing::kUniform ? none : estimates();
  const Matchmaker all(snapshot_, known, deployed_, policy);
  if (loaded_.empty()) {
    Collect(votes, deployed_, all);
    Fit();
    return;
  }
  for (int64_t left = votes; left > 0; left -= kBattlesBetweenSwaps) {
    SwapOne(all);
    Collect(std::min(left, kBattlesBetweenSwaps), loaded_, {snapshot_, known, loaded_, policy});
  }
  Fit();
  const std::optional<Challenge> challenge =
      StrongestChallenge(snapshot_, champion_, deployed_, quorum_);
  if (!challenge || !challenge->succeeds()) return;
  champion_ = challenge->id;
  if (!std::ranges::contains(loaded_, champion_)) Load(champion_, "");
}

void SimulatedArena::SwapOne(const Matchmaker& all) {
  std::vector<bool> is_loaded(deployed_.size());
  for (size_t i = 0; i < deployed_.size(); ++i)
    is_loaded[i] = std::ranges::contains(loaded_, deployed_[i]);
  const std::optional<Swap> swap = ChooseSwap(all, is_loaded, random_());
  if (swap) Load(deployed_[swap->load], deployed_[swap->rival]);
}

// In place of the longest loaded, as a server does it.
void SimulatedArena::Load(const std::string& id, const std::string& spared) {
  loaded_.erase(std::ranges::min_element(loaded_, {}, [&](const std::string& each) {
    return std::pair(each == champion_, each == spared);
  }));
  loaded_.push_back(id);
}

void SimulatedArena::Collect(int64_t votes, std::span<const std::string> ids,
                             const Matchmaker& matchmaker) {
  std::vector<uint32_t> models(ids.size());
  std::ranges::transform(ids, models.begin(), [](const auto& id) { return std::stoi(id); });
  // A ring's model may be one that is never dealt.
  constexpr int kMostSkips = 1000;
  for (const int64_t end = votes_ + votes; votes_ < end;) {
    LoggedVote battle{.voter = voters_.NextToVote(random_)};
    for (int skips = 0; skips < kMostSkips && !battle.is_vote(); ++skips) {
      const auto [a, b] = matchmaker.Pick(random_());
      battle.a = models[a];
      battle.b = models[b];
      voters_.Decide(battle, true_ratings_, random_);
      Record(battle);
    }
    votes_ += battle.is_vote() ? 1 : 0;
  }
}

std::vector<RetirementDecision> SimulatedArena::Retire(const RetirementPolicy& policy) {
  std::vector<RetirementDecision> decisions = DecideRetirements(snapshot_, deployed_, {}, policy);
  std::erase_if(decisions, [](const RetirementDecision& decision) { return !decision.retire(); });
  for (const RetirementDecision& decision : decisions) std::erase(deployed_, decision.id);
  return decisions;
}

const Estimates& SimulatedArena::estimates() {
  return estimates_ ? *estimates_ : estimates_.emplace(candidates_, tallies_, snapshot_);
}

void SimulatedArena::Record(const LoggedVote& battle) {
  if (voters_.are_named()) {
    if (battle.voter >= log_.voters.size()) log_.voters.resize(battle.voter + 1);
    log_.votes.push_back(battle);
  } else if (battle.is_vote()) {
    const size_t a = std::max(battle.a, battle.b);
    const Verdict winner = (battle.score == 1) == (battle.a == a) ? Verdict::kA : Verdict::kB;
    tallies_[a * (a - 1) / 2 + std::min(battle.a, battle.b)].Add(
        battle.score == ScoreOf(Verdict::kTie) ? Verdict::kTie : winner, 1);
  }
}

// Screening and clustering find nothing in votes that each have their own voter.
void SimulatedArena::Fit() {
  estimates_.reset();
  if (!voters_.are_named()) {
    snapshot_ = FitSnapshot(tallies_);
    return;
  }
  if (screens_) ExcludeVoters(ScreenVoters(log_), log_);
  tallies_ = log_.Tallies();
  snapshot_ = FitClustered(log_);
}

}  // namespace joust::arena
