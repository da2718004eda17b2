#include "front/api/caller_limits.h"

#include <cmath>
#include <experimental/scope>
#include <memory>
#include <semaphore>

#include "base/hash.h"
#include "control/service/admission.h"
#include "control/service/rate_limiter.h"

namespace joust::front {
namespace {

constexpr ptrdiff_t kListingsAtOnce = 4;

// A request from its admission until its response has been sent, which for a stream is after the
// handler has returned.
class AdmittedRequest {
 public:
  AdmittedRequest(std::shared_ptr<control::Admission> admission, control::Admission::Pass pass,
                  Stopwatch clock)
      : admission_(std::move(admission)), pass_(std::move(pass)), clock_(clock) {}
  AdmittedRequest(const AdmittedRequest&) = delete;
  ~AdmittedRequest() { admission_->Leave(pass_, cpu_, clock_.Elapsed()); }

  Result<> AwaitTurn(const net::Cancelled& cancelled) const {
    for (const Stopwatch waited; waited.Elapsed() < pass_.delay;) {
      if (cancelled()) return Fail(Code::kCancelled, "The request was cancelled.");
      SleepFor(std::min(pass_.delay - waited.Elapsed(), Seconds(0.25)));
    }
    return {};
  }

  // The processor time that `work` takes is the caller's.
  auto Charged(const auto& work) {
    if (pass_.caller.is_application()) return work();
    const Seconds before = ThreadCpuTime();
    auto outcome = work();
    cpu_ += ThreadCpuTime() - before;
    return outcome;
  }

 private:
  std::shared_ptr<control::Admission> admission_;
  control::Admission::Pass pass_;
  Stopwatch clock_;
  Seconds cpu_{0};
};

class CallerLimits {
 public:
  CallerLimits(HolderOfKey holder_of, std::optional<size_t> per_minute, std::string address_header)
      : holder_of_(std::move(holder_of)),
        per_minute_(per_minute.value_or(0)),
        address_header_(std::move(address_header)) {}

  Result<net::Response> Pass(const net::Handler& handler, const net::Request& request) {
    const model::Caller caller = JOUST_TRY(Identify(request));
    const auto admitted = std::make_shared<AdmittedRequest>(
        admission_,
        JOUST_TRY(
            admission_->Enter(caller, control::MemoryToHandle(request.body), clock_.Elapsed())),
        clock_);
    JOUST_TRY(admitted->AwaitTurn(request.cancelled));
    net::Response response =
        JOUST_TRY(admitted->Charged([&] { return Handle(caller, handler, request); }));
    if (response.stream) {
      response.stream = [admitted, next = std::move(response.stream)] {
        return admitted->Charged(next);
      };
    }
    return response;
  }

 private:
  Result<model::Caller> Identify(const net::Request& request) {
    // An invented key must not buy a new allowance.
    const std::optional<control::Principal> holder = holder_of_(request.Bearer());
    const std::string digest =
        holder ? Sha256(request.Bearer()) : Sha256(request.Origin(address_header_));
    JOUST_TRY(CheckRate(holder ? "key" : "address", digest));
    return holder ? CallerOf(*holder) : model::Caller{model::CallerKind::kVisitor, digest};
  }

  // A listing may take far more memory than its request tells, so only a few are made at once.
  Result<net::Response> Handle(const model::Caller& caller, const net::Handler& handler,
                               const net::Request& request) {
    const bool is_listing = request.method != "POST" && request.parameter.empty();
    if (!is_listing || caller.is_application()) return handler(request);
    std::counting_semaphore<>& slots =
        caller.kind == model::CallerKind::kVisitor ? visitors_listings_ : developers_listings_;
    slots.acquire();
    const std::experimental::scope_exit release([&] { slots.release(); });
    return handler(request);
  }

  Result<> CheckRate(std::string_view kind, const std::string& digest) {
    if (per_minute_ == 0) return {};
    const double wait = std::ceil(rates_.Take(std::string(kind) + digest, Now()).count());
    if (wait == 0) return {};
    return Fail({.code = Code::kBusy, .retry_after = Seconds(wait)},
                "This {} may make {} requests a minute. Try again in {:.0f} s.", kind, per_minute_,
                wait);
  }

  HolderOfKey holder_of_;
  size_t per_minute_;  // 0 is no limit.
  std::string address_header_;
  control::RateLimiter rates_{per_minute_};
  std::shared_ptr<control::Admission> admission_ = std::make_shared<control::Admission>();
  std::counting_semaphore<> visitors_listings_{kListingsAtOnce};
  std::counting_semaphore<> developers_listings_{kListingsAtOnce};
  Stopwatch clock_;
};

}  // namespace

void LimitCallers(std::vector<net::Route>& routes, HolderOfKey holder_of,
                  std::optional<size_t> per_minute, const std::string& address_header) {
  const auto limits =
      std::make_shared<CallerLimits>(std::move(holder_of), per_minute, address_header);
  for (net::Route& route : routes) {
    if (route.pattern == "/api/health") continue;
    route.handler = std::bind_front(&CallerLimits::Pass, limits, std::move(route.handler));
  }
}

}  // namespace joust::front
