#pragma once

#include <string>

#include "control/service/battles.h"
#include "control/service/compactor.h"
#include "control/service/privacy_options.h"
#include "control/service/vote_audit.h"

namespace joust::control {

// The user id of a login's chats on a submission's page.
inline constexpr std::string_view kUserInConsole = "console";

// Gives out, and erases, all that is stored of one user. An admin may do so for anyone, and an
// application for its own users. A user is named KEY_NAME/USER_ID, or as a voter in the console.
// Thread-safe, but never call it within a transaction.
class Users {
 public:
  Users(Store& store, VoteAudit& audit, Compactor& compactor)
      : store_(store), audit_(audit), compactor_(compactor) {}

  // A line of JSON for each battle, reply, metric event and conversation of a trial.
  Result<Battles::Lines> Export(const Principal& caller, const std::string& name);

  // Returns how many of each it has erased. To erase a user of whom nothing is stored is no error.
  Result<Json> Erase(const Principal& caller, const std::string& name);

 private:
  Store& store_;
  VoteAudit& audit_;
  Compactor& compactor_;
};

// Removes the texts and the unvoted battles that have outlasted their retention, with at most half
// of the database's time.
Result<> RemoveWhatHasExpired(Store& store, const PrivacyOptions& options,
                              const std::stop_token& stop);

}  // namespace joust::control
