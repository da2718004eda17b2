// All of the server's state.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "domain/battle.h"
#include "domain/principal.h"
#include "domain/submission.h"

namespace joust {

// The right to work on a pending submission. A newer claim or a change of status voids it.
struct Lease {
  std::string submission_id;
  int64_t number = 0;
};

struct Claim {
  Submission submission;
  Lease lease;
};

struct StatusChange {
  std::string id;
  Status from = Status::kPending;
  Status to = Status::kPending;
  std::string cause;             // Whole sentences, for the log.
  std::optional<int64_t> lease;  // If set, it must still be held.
};

// Thread-safe. Each call is one transaction, and is durable once it has returned.
class Store {
 public:
  virtual ~Store() = default;

  virtual Result<> AddKey(const std::string& hash, const Principal& principal) = 0;
  virtual Result<std::optional<Principal>> FindKey(const std::string& hash) = 0;

  // Stores a pending submission under the next id for `stem`, and returns that id.
  virtual Result<std::string> AddSubmission(const std::string& stem, const Submission& draft) = 0;
  virtual Result<Submission> GetSubmission(const std::string& id) = 0;  // Or kNotFound.

  // Oldest first. No statuses means all.
  virtual Result<std::vector<Submission>> ListSubmissions(
      std::initializer_list<Status> statuses) = 0;

  // Compare-and-set, through CheckTransition(); kConflict if it loses. Logs the change with its
  // cause, rewinds the pipeline, and erases the Hub token unless a download may still need it.
  virtual Result<> ChangeStatus(const StatusChange& change) = 0;

  virtual Result<> AppendLog(const std::string& id, Level level, const std::string& text) = 0;
  virtual Result<std::vector<LogEntry>> ReadLog(const std::string& id) = 0;

  // The oldest pending submission whose lease has run out by `now`, if there is one.
  virtual Result<std::optional<Claim>> ClaimPending(Time now, Time until) = 0;

  // These fail with kConflict once the lease is void.
  virtual Result<> Renew(const Lease& lease, Time until) = 0;
  virtual Result<> SaveWork(const Lease& lease,
                            const Submission& submission) = 0;  // Stage, progress, findings.

  // For a server that knows that it is the only one.
  virtual Result<> ExpireLeases() = 0;

  virtual Result<> AddBattle(const Battle& battle) = 0;

  // Returns the battle. The same vote again changes nothing, and a different one is a kConflict.
  // Another owner's battle is kNotFound.
  virtual Result<Battle> Vote(const std::string& battle_id, const std::string& owner,
                              Verdict verdict) = 0;
  virtual Result<std::vector<PairTally>> Tallies() = 0;
};

}  // namespace joust
