#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "arena/random.h"
#include "arena/vote_log.h"

namespace joust::arena {

struct Electorate {
  double ties = 0;  // The share of ties between equals. They leave an expected score as it is.
  // Voter k of these votes in proportion to 1 / k. With none, each vote has a voter of its own.
  size_t regulars = 0;
  double taste = 0;  // The standard deviation of a regular's liking for a model, in points.
  double one_time_share = 0;  // Of the votes, those by accounts that vote once.
  double skip_rate = 0;       // The chance that an honest voter skips a battle.

  // Accounts that skip every battle without their model, and vote for it in the others.
  size_t ring = 0;
  double ring_share = 0;
  uint32_t ring_model = 0;
};

// Voters who follow known ratings. They are numbered as in a VoteLog: the regulars from 1, then the
// ring, and then the accounts that vote once.
class SimulatedVoters {
 public:
  explicit SimulatedVoters(const Electorate& electorate);

  bool are_named() const { return electorate_.regulars > 0; }

  uint32_t NextToVote(Random& random);
  // Sets the battle's score, unless its voter skips it.
  void Decide(LoggedVote& battle, std::span<const double> true_ratings, Random& random);

 private:
  double TasteOf(uint32_t voter, uint32_t model, Random& random);

  Electorate electorate_;
  std::discrete_distribution<uint32_t> activity_;
  std::map<std::pair<uint32_t, uint32_t>, double> tastes_;
  uint32_t accounts_;
};

}  // namespace joust::arena
