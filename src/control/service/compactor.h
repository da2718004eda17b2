#pragma once

#include <mutex>

#include "control/store/store.h"

namespace joust::control {

// Rewrites SQLite's files once texts have been removed, so that no byte of them stays. The server
// stands still meanwhile. So where that takes over a second, it is given a thousandth of the time
// unless an admin asks. Thread-safe, but never call it within a transaction.
class Compactor {
 public:
  explicit Compactor(Store& store) : store_(store.privacy()) {}

  // Both return whether the files are clean now.
  Result<bool> CompactNow();
  Result<bool> CompactIfDue();

 private:
  Result<bool> Compact();  // With `mutex_` held.

  PrivacyStore& store_;
  std::mutex mutex_;  // It guards the rest.
  Stopwatch since_last_;
  Seconds pause_{0};
};

}  // namespace joust::control
