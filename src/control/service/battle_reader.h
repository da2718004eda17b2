#pragma once

#include <map>
#include <string>
#include <vector>

#include "control/service/privacy_options.h"
#include "control/store/store.h"

namespace joust::control {

// What one caller may read of battles. An admin reads all. An application reads the battles that it
// asked for, and learns their models once they have a vote. A developer reads the voted battles of
// their models, as far as the server allows. It is for one request on one thread.
class BattleReader {
 public:
  // kForbidden if they may read none.
  static Result<BattleReader> For(Store& store, const Principal& caller, OwnerReading owners_read);

  // The filter, limited to their battles. It fails for one that would search what they may not
  // read.
  Result<BattleFilter> Narrow(BattleFilter filter);

  Result<bool> MayRead(const StoredBattle& stored);
  // Whether they read more than the replies and the verdicts.
  bool reads_conversations() const { return reads_conversations_; }

  // As docs/reference/battles.md has it. What they may not read is null.
  Result<Json> Show(const StoredBattle& stored);

  Result<const Submission*> SubmissionOf(const std::string& id);  // It lives as long as this does.

 private:
  BattleReader(Store& store, Principal caller, bool reads_conversations)
      : store_(&store), caller_(std::move(caller)), reads_conversations_(reads_conversations) {}

  Result<Json> ShowSide(const arena::Battle& battle, const arena::Contender& side, bool is_blind);
  Json ShowVote(const StoredVote& stored) const;
  bool reads_ids() const { return caller_.role != Role::kDeveloper; }

  Store* store_;
  Principal caller_;
  bool reads_conversations_;
  std::map<std::string, Submission> submissions_;
};

}  // namespace joust::control
