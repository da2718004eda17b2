#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "arena/matchmaking.h"
#include "arena/retirement.h"
#include "arena/simulated_voters.h"

namespace joust::arena {

// The server's loop of pairing, screening, fitting and retiring, with simulated voters.
class SimulatedArena {
 public:
  SimulatedArena(const Electorate& electorate, uint64_t seed, bool screens = true)
      : voters_(electorate), random_(seed), screens_(screens) {}

  // Returns the model's id, which is its number from 0.
  std::string Deploy(double true_rating, Prior prior = {});
  const std::vector<std::string>& deployed() const { return deployed_; }

  // Collects votes on pairs that are chosen from the present fit, and then makes a new one.
  void Play(int64_t votes, const MatchPolicy& policy);

  // From now on only so many are loaded at once, and the champion is always one. It is at least 2.
  void Rotate(size_t places, const Quorum& quorum);
  void MoveTrueRating(size_t model, double by) { true_ratings_[model] += by; }

  // Removes the models that have lost, and returns the decisions on them.
  std::vector<RetirementDecision> Retire(const RetirementPolicy& policy);

  const RatingSnapshot& snapshot() const { return snapshot_; }
  const Estimates& estimates();  // Of every model so far.
  int64_t votes() const { return votes_; }
  const VoteLog& log() const { return log_; }  // It has no votes unless the voters are named.

 private:
  void Collect(int64_t votes, std::span<const std::string> ids, const Matchmaker& matchmaker);
  void SwapOne(const Matchmaker& all);
  void Load(const std::string& id, const std::string& spared);
  void Record(const LoggedVote& battle);
  void Fit();

  SimulatedVoters voters_;
  Random random_;
  bool screens_;
  std::vector<double> true_ratings_;  // Of every model so far.
  std::vector<Candidate> candidates_;
  std::vector<std::string> deployed_;
  std::vector<std::string> loaded_;  // While they take turns. The longest loaded comes first.
  std::string champion_;
  Quorum quorum_;
  VoteLog log_;
  // While voters have no names, that of the models a > b is at a (a - 1) / 2 + b.
  std::vector<PairTally> tallies_;
  RatingSnapshot snapshot_;
  std::optional<Estimates> estimates_;  // They are made when they are needed.
  int64_t votes_ = 0;
};

}  // namespace joust::arena
