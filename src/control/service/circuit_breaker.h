#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/clock.h"

namespace joust::control {

// Keeps a submission that keeps failing out of battles for a while. A failed battle gives no vote,
// so the pairing would otherwise go on sending voters to them. Thread-safe.
class CircuitBreaker {
 public:
  // Failures count for everyone, unless they are one `caller`'s, for whom the model was too busy or
  // whose conversations it refuses. Returns true if this failure opens a breaker, but at most once
  // in ten minutes for a submission.
  bool Record(const std::string& id, bool failed, Time now, const std::string& caller = "");

  // Whether it is kept out: from its third failure in a row, until a minute after its latest.
  bool IsOpen(const std::string& id, Time now, const std::string& caller = "");

 private:
  struct Streak {
    int64_t failures = 0;
    Time latest;
  };

  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Streak> streaks_;  // By id and caller.
  std::map<std::string, Time> reported_;
};

}  // namespace joust::control
