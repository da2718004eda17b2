#pragma once

#include "control/service/leaderboard.h"

namespace joust::control {

// Whose votes count, and how far they are trusted. A voter is named as in the exported votes, or as
// KEY/*. The ratings show each change by the time it returns. The caller checks that an admin asks.
// Thread-safe.
class VoterRules {
 public:
  VoterRules(Store& store, VoteAudit& audit, Leaderboard& leaderboard, const ArenaOptions& options)
      : store_(store.voters()),
        audit_(audit),
        leaderboard_(leaderboard),
        screening_(options.screening) {}

  // These return how many votes they moved. Screening leaves an included voter alone from then on.
  Result<int64_t> Exclude(const Exclusion& exclusion);
  Result<int64_t> Include(const std::string& admin, const std::string& voter);
  Result<int64_t> Trust(const std::string& admin, const std::string& voter);  // And include.
  Result<> Untrust(const std::string& admin, const std::string& voter);

  Result<Json> ListExcluded();  // [{voter, timestamp, by, reason, flagged}]
  // {screening, min_voters, excluded, spared, trusted, busiest, alarms}
  Result<Json> Overview();

 private:
  Result<> RequireKeyCounts(const std::string& voter);
  Result<bool> IsTrusted(const std::string& voter);
  Result<> Rerate();

  VoterStore& store_;
  VoteAudit& audit_;
  Leaderboard& leaderboard_;
  Enforcement screening_;
};

}  // namespace joust::control
