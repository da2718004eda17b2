#include "control/service/admission.h"

#include <algorithm>

#include "base/json.h"

namespace joust::control {
namespace {

struct Allowance {
  size_t requests = 0;
  uint64_t mebibytes = 0;
  double processors = 0;  // On average, while others use the server. 0 is no limit.
};

// By CallerKind.
constexpr auto kForOneCaller =
    std::to_array<Allowance>({{896, 256, 0}, {128, 128, 0.2}, {64, 64, 0.1}});
constexpr auto kForAllOfAKind =
    std::to_array<Allowance>({{SIZE_MAX, 384, 0}, {256, 192, 0.4}, {384, 128, 0.3}});

constexpr Seconds kBurstOfCpu{3};
// For one caller's requests that overlap, even in a burst. An application's reply needs every core
// at once, so it feels even a small load beside it.
constexpr double kOverlappingProcessors = 0.2;
constexpr double kOverlappingProcessorsBesideApplication = 0.05;
constexpr Seconds kCpuForByte{1e-9};  // Of the memory that a request needs.
constexpr Seconds kLongestDelay{10};
constexpr Seconds kSmallDebt{0.5};

}  // namespace

void Admission::NoteArrival(const model::Caller& caller, Seconds clock) {
  if (clock > next_sweep_) {
    std::erase_if(callers_, [&](const auto& entry) {
      return entry.second.requests == 0 && entry.second.paid_until < clock;
    });
    next_sweep_ = clock + kLongestDelay;
  }
  if (std::exchange(last_caller_, caller) != caller) contended_until_ = clock + kLongestDelay;
  if (caller.is_application()) has_application_until_ = clock + kLongestDelay;
}

Result<Admission::Pass> Admission::Enter(const model::Caller& caller, uint64_t memory,
                                         Seconds clock) {
  constexpr uint64_t kAlwaysFits = 64 << 10;
  const auto kind = static_cast<size_t>(caller.kind);
  const std::scoped_lock lock(mutex_);
  NoteArrival(caller, clock);

  Account& own = callers_[caller];
  const std::array accounts{std::pair(&own, kForOneCaller[kind]),
                            std::pair(&kinds_[kind], kForAllOfAKind[kind])};
  Seconds start = clock;
  for (const auto& [account, allowance] : accounts) {
    if (allowance.processors > 0) {
      // Someone who has the server to themselves holds nobody up, and runs up no debt.
      const Seconds credit = kBurstOfCpu / allowance.processors;
      account->paid_until = std::max(account->paid_until, clock);
      if (clock >= contended_until_)
        account->paid_until = std::min(account->paid_until, clock + credit);
      // Else one visitor's burst could keep all the others waiting.
      if (own.paid_until > clock + kSmallDebt)
        start = std::max(start, account->paid_until - credit);
      if (clock < contended_until_) start = std::max(start, own.next_start);
    }
    const bool has_memory = memory <= kAlwaysFits || account->memory < (1 << 20) ||
                            account->memory + memory <= allowance.mebibytes << 20;
    const Seconds wait = std::max(start - clock - kLongestDelay, Seconds(0));
    if (account->requests < allowance.requests && has_memory && wait == Seconds(0)) continue;
    return Fail({.code = Code::kBusy, .retry_after = wait + Seconds(1)},
                "{} too much of the server at once. Send fewer or smaller requests, or try again "
                "in a moment.",
                account == &own ? "You are asking"
                                : fmt::format("All {}s together are asking",
                                              model::kCallerKindNames[caller.kind]));
  }

  const double pace = clock < has_application_until_ ? kOverlappingProcessorsBesideApplication
                                                     : kOverlappingProcessors;
  const Seconds expected_cpu = std::max(own.last_cpu, kCpuForByte * static_cast<double>(memory));
  own.next_start = start + expected_cpu / pace;
  for (const auto& [account, allowance] : accounts) {
    ++account->requests;
    account->memory += memory;
    if (allowance.processors > 0) account->paid_until += expected_cpu / allowance.processors;
  }
  return Pass{caller, memory, start - clock, expected_cpu, pace};
}

void Admission::Leave(const Pass& pass, Seconds cpu, Seconds clock) {
  const auto kind = static_cast<size_t>(pass.caller.kind);
  const std::scoped_lock lock(mutex_);
  Account& own = callers_[pass.caller];
  own.last_cpu = cpu;
  own.next_start += (cpu - pass.expected_cpu) / pass.pace;
  if (own.requests == 1) own.next_start = clock;
  for (const auto& [account, allowance] :
       {std::pair(&own, kForOneCaller[kind]), std::pair(&kinds_[kind], kForAllOfAKind[kind])}) {
    --account->requests;
    account->memory -= pass.memory;
    if (allowance.processors > 0)
      account->paid_until += (cpu - pass.expected_cpu) / allowance.processors;
  }
}

uint64_t MemoryToHandle(std::string_view body) {
  constexpr uint64_t kCopies = 4;
  constexpr uint64_t kBytesForSign = 64;
  const auto signs = static_cast<uint64_t>(std::ranges::count_if(
      body, [](char c) { return c == ',' || c == '{' || c == '[' || c == '&'; }));
  // A body with more is refused before it is parsed.
  return kCopies * body.size() + kBytesForSign * std::min<uint64_t>(signs, 2 * kMaxValuesInBody);
}

}  // namespace joust::control
