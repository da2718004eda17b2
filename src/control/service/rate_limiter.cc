#include "control/service/rate_limiter.h"

namespace joust::control {

Seconds RateLimiter::Take(const std::string& name, Time now) {
  const std::scoped_lock lock(mutex_);
  Seconds& rested = RestedAt(name, now);
  const Seconds wait = WaitAfter(rested, now);
  if (wait == Seconds(0)) rested += period_ / amount_;
  return wait;
}

Seconds RateLimiter::WaitFor(const std::string& name, Time now) {
  const std::scoped_lock lock(mutex_);
  return WaitAfter(RestedAt(name, now), now);
}

void RateLimiter::Charge(const std::string& name, size_t amount, Time now) {
  const std::scoped_lock lock(mutex_);
  RestedAt(name, now) += amount * period_ / amount_;
}

Seconds& RateLimiter::RestedAt(const std::string& name, Time now) {
  const Seconds clock = now.time_since_epoch();
  if (clock >= next_sweep_) {
    std::erase_if(rested_, [&](const auto& entry) { return entry.second <= clock; });
    next_sweep_ = clock + std::chrono::minutes(1);
  }
  Seconds& rested = rested_[name];
  rested = std::max(rested, clock);
  return rested;
}

Seconds RateLimiter::WaitAfter(Seconds rested, Time now) const {
  constexpr Seconds kRounding{0.001};
  const Seconds wait = rested + period_ / amount_ - now.time_since_epoch() - period_;
  return wait > kRounding ? wait : Seconds(0);
}

}  // namespace joust::control
