#include "control/service/circuit_breaker.h"

namespace joust::control {
namespace {

constexpr int64_t kFailuresInARow = 3;
constexpr Seconds kOpenFor{60};
constexpr Seconds kBetweenReports{600};

}  // namespace

bool CircuitBreaker::Record(const std::string& id, bool failed, Time now,
                            const std::string& caller) {
  const std::scoped_lock lock(mutex_);
  if (!failed) {
    streaks_.erase({id, ""});
    streaks_.erase({id, caller});
    return false;
  }
  const Time long_ago = After(now, -kBetweenReports);
  std::erase_if(streaks_, [&](const auto& entry) {
    return !entry.first.second.empty() && entry.second.latest < long_ago;
  });
  std::erase_if(reported_, [&](const auto& entry) { return entry.second < long_ago; });
  Streak& streak = streaks_[{id, caller}];
  streak.latest = now;
  return ++streak.failures == kFailuresInARow && reported_.emplace(id, now).second;
}

bool CircuitBreaker::IsOpen(const std::string& id, Time now, const std::string& caller) {
  const std::scoped_lock lock(mutex_);
  const auto is_open_for = [&](const std::string& scope) {
    const auto found = streaks_.find({id, scope});
    return found != streaks_.end() && found->second.failures >= kFailuresInARow &&
           now < After(found->second.latest, kOpenFor);
  };
  return !streaks_.empty() && (is_open_for("") || is_open_for(caller));
}

}  // namespace joust::control
