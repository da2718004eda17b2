#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "base/clock.h"

namespace joust::control {

// Allows each name so much in a period, and as much at once after a pause. Thread-safe.
class RateLimiter {
 public:
  explicit RateLimiter(size_t amount, Seconds period = std::chrono::minutes(1))
      : amount_(amount), period_(period) {}

  // Zero if one more may go ahead, and then it is counted. Otherwise the time to wait.
  Seconds Take(const std::string& name, Time now);

  // The same in two steps, for an amount that is known only afterwards. It may overdraw the
  // allowance.
  Seconds WaitFor(const std::string& name, Time now);
  void Charge(const std::string& name, size_t amount, Time now);

 private:
  // These two need `mutex_`.
  Seconds& RestedAt(const std::string& name, Time now);
  Seconds WaitAfter(Seconds rested, Time now) const;

  size_t amount_;
  Seconds period_;
  std::mutex mutex_;
  // When each name will have its whole allowance back. Those that have it are forgotten.
  std::unordered_map<std::string, Seconds> rested_;
  Seconds next_sweep_{0};
};

}  // namespace joust::control
