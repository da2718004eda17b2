#pragma once

#include "control/store/store.h"
#include "control/submission/enforcement.h"
#include "control/submission/principal.h"

namespace joust::control {

// A team's blind votes on a trial's stored replies, for which no model is loaded. Whoever has a key
// and the trial's invite may vote, under the key's name. Thread-safe.
class TrialVotes {
 public:
  static constexpr size_t kMaxNoteBytes = 2000;

  TrialVotes(Store& store, Enforcement screening) : store_(store), screening_(screening) {}

  // {trial, own_votes, votes, battle}. The battle is {battle_id, conversation, a, b}, and names no
  // contender. It is null when nothing is left for this voter. Their last battle stays until they
  // vote on it or `skip` it.
  Result<Json> Next(const Principal& voter, const std::string& invite, bool skip = false);

  // A vote is final, as in the arena.
  Result<> Cast(const Principal& voter, const std::string& invite, const std::string& battle_id,
                arena::Verdict verdict, std::string_view note);

 private:
  Result<std::optional<TrialBattle>> Deal(const Trial& trial, const std::string& voter,
                                          std::span<const TrialBattle> dealt);

  Store& store_;
  Enforcement screening_;
};

}  // namespace joust::control
