#include "arena/simulated_voters.h"

#include <algorithm>

#include "arena/snapshot.h"

namespace joust::arena {

SimulatedVoters::SimulatedVoters(const Electorate& electorate)
    : electorate_(electorate), accounts_(electorate.regulars + electorate.ring) {
  std::vector<double> weights(electorate.regulars);
  for (size_t k = 0; k < weights.size(); ++k) weights[k] = 1 / static_cast<double>(k + 1);
  activity_ = {weights.begin(), weights.end()};
}

uint32_t SimulatedVoters::NextToVote(Random& random) {
  if (!are_named()) return LoggedVote::kUnknown;
  const double lot = random.Uniform();
  if (lot < electorate_.ring_share)
    return electorate_.regulars + 1 + random.Below(electorate_.ring);
  if (lot >= 1 - electorate_.one_time_share) return ++accounts_;
  return 1 + activity_(random);
}

void SimulatedVoters::Decide(LoggedVote& battle, std::span<const double> true_ratings,
                             Random& random) {
  if (battle.voter > electorate_.regulars &&
      battle.voter <= electorate_.regulars + electorate_.ring) {
    if (battle.a == electorate_.ring_model) battle.score = 1;
    if (battle.b == electorate_.ring_model) battle.score = 0;
    return;
  }
  if (electorate_.skip_rate > 0 && random.Uniform() < electorate_.skip_rate) return;
  const double liking_a = true_ratings[battle.a] + TasteOf(battle.voter, battle.a, random);
  const double liking_b = true_ratings[battle.b] + TasteOf(battle.voter, battle.b, random);
  const double chance = WinChance(liking_a - liking_b);
  const double half_tie = electorate_.ties * std::min(chance, 1 - chance);
  const double lot = random.Uniform();
  const Verdict winner = lot < chance ? Verdict::kA : Verdict::kB;
  battle.score = ScoreOf(std::abs(lot - chance) < half_tie ? Verdict::kTie : winner);
}

double SimulatedVoters::TasteOf(uint32_t voter, uint32_t model, Random& random) {
  if (electorate_.taste == 0 || !are_named()) return 0;
  const auto [taste, is_new] = tastes_.try_emplace({voter, model});
  if (is_new) taste->second = electorate_.taste * random.Normal();
  return taste->second;
}

}  // namespace joust::arena
