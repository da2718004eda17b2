#include "front/api/caller_limits.h"

#include <cmath>
#include <experimental/scope>
#include <memory>

#include "base/hash.h"
#include "control/service/admission.h"
#include "control/service/rate_limiter.h"

namespace joust::front {
namespace {

class CallerLimits {
 public:
  CallerLimits(control::Keys& keys, std::optional<size_t> per_minute, std::string address_header)
      : keys_(keys),
        per_minute_(per_minute.value_or(0)),
        address_header_(std::move(address_header)) {}

  Result<net::Response> Pass(const net::Handler& handler, const net::Request& request) {
    // An invented key must not buy a new allowance.
    const std::optional<control::Principal> holder = keys_.Recognize(request.Bearer());
    const std::string_view origin = holder ? request.Bearer() : request.Origin(address_header_);
    const std::string digest = Sha256(origin);
    JOUST_TRY(CheckRate(holder ? "key" : "address", digest));
    const model::Caller caller =
        holder ? CallerOf(*holder) : model::Caller{model::CallerKind::kVisitor, digest};
    const auto cpu_so_far = [&] { return caller.is_application() ? Seconds(0) : ThreadCpuTime(); };

    const Seconds cpu_before = cpu_so_far();
    const control::Admission::Pass pass = JOUST_TRY(
        admission_.Enter(caller, control::MemoryToHandle(request.body), clock_.Elapsed()));
    const std::experimental::scope_exit leave(
        [&] { admission_.Leave(pass, cpu_so_far() - cpu_before, clock_.Elapsed()); });
    for (const Stopwatch waited; waited.Elapsed() < pass.delay;) {
      if (request.cancelled()) return Fail(Code::kCancelled, "The request was cancelled.");
      SleepFor(std::min(pass.delay - waited.Elapsed(), Seconds(0.25)));
    }
    return handler(request);
  }

 private:
  Result<> CheckRate(std::string_view kind, const std::string& digest) {
    if (per_minute_ == 0) return {};
    const double wait = std::ceil(rates_.Take(std::string(kind) + digest, Now()).count());
    if (wait == 0) return {};
    return Fail({.code = Code::kBusy, .retry_after = Seconds(wait)},
                "This {} may make {} requests a minute. Try again in {:.0f} s.", kind, per_minute_,
                wait);
  }

  control::Keys& keys_;
  size_t per_minute_;  // 0 is no limit.
  std::string address_header_;
  control::RateLimiter rates_{per_minute_};
  control::Admission admission_;
  Stopwatch clock_;
};

}  // namespace

void LimitCallers(std::vector<net::Route>& routes, control::Keys& keys,
                  std::optional<size_t> per_minute, const std::string& address_header) {
  const auto limits = std::make_shared<CallerLimits>(keys, per_minute, address_header);
  for (net::Route& route : routes) {
    if (route.pattern == "/api/health") continue;
    route.handler = std::bind_front(&CallerLimits::Pass, limits, std::move(route.handler));
  }
}

}  // namespace joust::front
