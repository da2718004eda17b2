#include "control/service/storage_quota.h"

#include <cmath>

namespace joust::control {

StorageQuota::StorageQuota(const QuotaOptions& options) : options_(options) {
  using enum model::CallerKind;
  constexpr std::chrono::days kDay{1};
  for (const model::CallerKind kind : {kApplication, kDeveloper, kVisitor}) {
    if (const auto bytes = options.DailyFor(kind)) each_.try_emplace(kind, *bytes, kDay);
  }
  if (const auto bytes = options.DailyFor(kVisitor)) all_visitors_.emplace(10 * *bytes, kDay);
}

Result<> StorageQuota::Check(const model::Caller& caller, Time now) {
  const auto limiter = each_.find(caller.kind);
  if (limiter == each_.end()) return {};
  const std::string_view kind = model::kCallerKindNames[caller.kind];
  const uint64_t megabytes = options_.DailyFor(caller.kind).value_or(0) >> 20;
  const auto refusal = [&](Seconds wait, const std::string& cause) {
    return Fail({.code = Code::kBusy, .retry_after = wait},
                "{} Try again in {:.0f} s, or ask the operator to raise {}_storage_mb.", cause,
                std::ceil(wait.count()), kind);
  };
  if (const Seconds wait = limiter->second.WaitFor(caller.name, now); wait > Seconds(0)) {
    return refusal(wait, fmt::format("One {} may store {} MiB a day, and you have used that up.",
                                     kind, megabytes));
  }
  if (caller.kind != model::CallerKind::kVisitor || !all_visitors_) return {};
  const Seconds wait = all_visitors_->WaitFor("", now);
  if (wait == Seconds(0)) return {};
  return refusal(wait,
                 fmt::format("All visitors together may store {} MiB a day, and have used that up.",
                             10 * megabytes));
}

void StorageQuota::Charge(const model::Caller& caller, size_t bytes, Time now) {
  constexpr size_t kBytesOfRow = 1000;  // Its other columns, and its entries in the indexes.
  const auto limiter = each_.find(caller.kind);
  if (limiter != each_.end()) limiter->second.Charge(caller.name, bytes + kBytesOfRow, now);
  if (caller.kind == model::CallerKind::kVisitor && all_visitors_)
    all_visitors_->Charge("", bytes + kBytesOfRow, now);
}

}  // namespace joust::control
