#pragma once

#include <string>

#include "control/service/storage_quota.h"
#include "control/store/store.h"

namespace joust::control {

// People's votes: casting them, and reading them out. The caller checks the role. Thread-safe.
class Votes {
 public:
  Votes(Store& store, StorageQuota& quota) : store_(store.votes()), quota_(quota) {}

  // As VoteStore::CastOwn(). The quota never refuses a vote, but counts its reason.
  Result<Sides> Cast(const model::Caller& caller, const std::string& battle_id,
                     arena::Verdict verdict, const std::string& user_id, std::string_view reason) {
    const std::string owner = caller.kind == model::CallerKind::kVisitor ? "" : caller.name;
    Sides sides = JOUST_TRY(store_.CastOwn(battle_id, owner, verdict, user_id, reason));
    if (!reason.empty() && sides.note == reason) quota_.Charge(caller, reason.size());
    return sides;
  }

  // Those that count, oldest first.
  Result<Page<VotedBattle>> After(int64_t cursor) {
    return store_.VotesAfter(arena::VoteSource::kPerson, cursor);
  }

 private:
  VoteStore& store_;
  StorageQuota& quota_;
};

}  // namespace joust::control
