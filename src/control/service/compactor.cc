#include "control/service/compactor.h"

#include <algorithm>

namespace joust::control {

Result<bool> Compactor::CompactNow() {
  const std::scoped_lock lock(mutex_);
  return Compact();
}

Result<bool> Compactor::CompactIfDue() {
  const std::scoped_lock lock(mutex_);
  if (since_last_.Elapsed() >= pause_) return Compact();
  return !JOUST_TRY(store_.NeedsCompacting());
}

Result<bool> Compactor::Compact() {
  constexpr Seconds kUnnoticed{1};
  constexpr Seconds kAfterFailure{60};
  constexpr Seconds kLongestPause = std::chrono::days(1);
  if (!JOUST_TRY(store_.NeedsCompacting())) return true;
  const Stopwatch stopwatch;
  const Result<> compacted = store_.Compact();
  const Seconds took = stopwatch.Elapsed();
  pause_ = took < kUnnoticed ? Seconds(0) : std::min(1000 * took, kLongestPause);
  if (!compacted) pause_ = std::max(pause_, kAfterFailure);
  since_last_ = {};
  JOUST_TRY(compacted);
  return !JOUST_TRY(store_.NeedsCompacting());
}

}  // namespace joust::control
