#pragma once

#include <map>

#include "base/result.h"
#include "control/service/quota_options.h"
#include "control/service/rate_limiter.h"

namespace joust::control {

// Limits what each caller adds to the database in a day. All visitors together may add ten times
// what one may. Each server counts for itself, from its start. Thread-safe.
class StorageQuota {
 public:
  explicit StorageQuota(const QuotaOptions& options);

  Result<> Check(const model::Caller& caller, Time now = Now());  // kBusy, with the time to wait.
  // For one more row, which has texts of so many bytes.
  void Charge(const model::Caller& caller, size_t bytes, Time now = Now());

 private:
  QuotaOptions options_;
  std::map<model::CallerKind, RateLimiter> each_;
  std::optional<RateLimiter> all_visitors_;
};

}  // namespace joust::control
