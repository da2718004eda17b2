#include <nlohmann/json.hpp>

#include "base/text.h"
#include "front/api/handler.h"
#include "front/api/paging.h"
#include "front/api/trial_calls.h"

namespace joust::front {
namespace {

using In = const TrialCall::Input&;

Result<Json> ReadReplyPage(In in) {
  const std::optional<size_t> from = ParseNumber<size_t>(StringOr(in.body, "from", "0"));
  if (!from) {
    return Fail({.code = Code::kInvalid, .subject = "from"}, "from must be a whole number.");
  }
  return in.trials.Replies(in.caller, in.id, *from);
}

constexpr auto kTrialCalls = std::to_array<TrialCall>({
    {"POST", "trials", [](In in) { return in.trials.Start(in.caller, in.body); }},
    {"POST", "trial-cost", [](In in) { return in.trials.Cost(in.caller, in.body); }},
    {"GET", "trials", [](In in) { return in.trials.List(in.caller); }},
    {"GET", "trials/{}", [](In in) { return in.trials.Report(in.caller, in.id); }},
    {"GET", "trials/{}/status", [](In in) { return in.trials.ReadStatus(in.caller, in.id); }},
    {"GET", "trials/{}/replies", ReadReplyPage},
    {"GET", "trials/{}/comparisons", [](In in) { return in.trials.Comparisons(in.caller, in.id); }},
    {"POST", "trials/{}/cancel", [](In in) { return in.trials.Cancel(in.caller, in.id); }},
    {"POST", "trials/{}/delete", [](In in) { return in.trials.Delete(in.caller, in.id); }},
    {"POST", "trials/{}/promote",
     [](In in) { return in.trials.Promote(in.caller, in.id, in.body); }},
});

Result<Json> AnswerTrialCall(const TrialCall& trial_call, const KeyedCall& call) {
  Json body = Json::object();
  if (trial_call.method == "GET") {
    for (const auto& [name, value] : call.request.query) body[name] = value;
  } else if (!call.request.body.empty()) {
    body = JOUST_TRY(call.Body());
  }
  return trial_call.answer({call.services.trials, call.caller, call.parameter(), body});
}

Result<net::Response> ListTrialsByPage(const KeyedCall& call) {
  return PageOfList(call.request, JOUST_TRY(call.services.trials.List(call.caller)), "trial_id");
}

}  // namespace

std::span<const TrialCall> TrialCalls() { return kTrialCalls; }

std::vector<net::Route> TrialRoutes(Services& services) {
  std::vector<net::Route> routes;
  routes.reserve(kTrialCalls.size());
  for (const TrialCall& each : kTrialCalls) {
    const bool is_listing = each.method == "GET" && each.route == "trials";
    routes.push_back({std::string(each.method), fmt::format("/api/{}", each.route),
                      is_listing ? KeyedResponse(services, ListTrialsByPage)
                                 : Keyed(services, std::bind_front(AnswerTrialCall, each))});
  }
  return routes;
}

}  // namespace joust::front
