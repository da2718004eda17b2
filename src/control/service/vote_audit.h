#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "arena/evidence.h"
#include "arena/newcomer_alarm.h"
#include "control/service/arena_options.h"
#include "control/service/vote_log_cache.h"

namespace joust::control {

// What the last screening found, beyond the voters that it excluded.
struct Screening {
  std::vector<Exclusion> spared;  // Those that a dry run has flagged.
  std::vector<arena::NewcomerAlarm> alarms;
  std::vector<std::pair<std::string, int64_t>>
      busiest;  // A few untrusted voters, with their votes.
};

// Looks at who cast the arena's votes: it screens the voters, and fits the ratings on which
// decisions rest, clustered by voter and by conversation. That takes time in proportion to the
// votes, so in a busy arena only a background thread does it. Thread-safe, but never call it within
// a transaction.
class VoteAudit {
 public:
  using Ratings = std::shared_ptr<const arena::RatingSnapshot>;

  VoteAudit(Store& store, ArenaOptions options) : store_(store), options_(std::move(options)) {}

  // Of all votes so far, however long that takes.
  Result<Ratings> Refresh();
  // The same while that is a matter of milliseconds, and otherwise the last that were fitted. Null
  // if there are none yet.
  Result<Ratings> Current();

  // Screens the voters, acts on that as the operator's mode allows, and then does Refresh(). Null
  // if it was stopped.
  Result<Ratings> Screen(const std::stop_token& stop = {});

  std::shared_ptr<const Screening> screening() const { return screening_; }
  arena::Quorum quorum() const;

 private:
  // These three need `mutex_`.
  Result<> CatchUp(const std::stop_token& stop);
  Ratings Fit();
  Result<> ScreenLog();

  Store& store_;
  ArenaOptions options_;
  std::atomic<Ratings> ratings_;
  std::atomic<std::shared_ptr<const Screening>> screening_{std::make_shared<const Screening>()};
  std::atomic<int64_t> battles_ = -1;  // About how many were dealt, once that is known.

  std::mutex mutex_;  // It guards the rest.
  VoteLogCache cache_;
  bool unfitted_ = true;    // The log has changed since the last fit,
  bool unscreened_ = true;  // and since the last screening.
};

}  // namespace joust::control
