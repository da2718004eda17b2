#pragma once

#include <string>

#include "control/store/store.h"

namespace joust::control {

// People's votes: casting them, and reading them out. The caller checks the role. Thread-safe.
class Votes {
 public:
  explicit Votes(Store& store) : store_(store.votes()) {}

  // As VoteStore::CastOwn().
  Result<Sides> Cast(const std::string& battle_id, const std::string& owner, arena::Verdict verdict,
                     const std::string& user_id, std::string_view reason) {
    return store_.CastOwn(battle_id, owner, verdict, user_id, reason);
  }

  // Those that count, oldest first.
  Result<Page<VotedBattle>> After(int64_t cursor) {
    return store_.VotesAfter(arena::VoteSource::kPerson, cursor);
  }

 private:
  VoteStore& store_;
};

}  // namespace joust::control
