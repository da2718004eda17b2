#include "front/cli/trial_client.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "front/api/trial_calls.h"
#include "net/server.h"

namespace joust::front {
namespace {

Result<Json> CallLocally(const LocalTrials& local, std::string_view method, std::string_view route,
                         const std::string& id, const Json& body) {
  const auto call = std::ranges::find_if(TrialCalls(), [&](const TrialCall& each) {
    return each.method == method && each.route == route;
  });
  return call->answer({local.trials, {TrialClient::kLocalOwner, control::Role::kAdmin}, id, body});
}

}  // namespace

Result<Json> TrialClient::Get(std::string_view route, const std::string& id,
                              std::optional<size_t> from) const {
  if (const LocalTrials* own = local()) {
    return CallLocally(*own, "GET", route, id, {{"from", std::to_string(from.value_or(0))}});
  }
  const std::string query = from ? fmt::format("?from={}", *from) : "";
  return std::get<wire::ApiClient>(through_).Get(std::string(route) + query, id);
}

Result<Json> TrialClient::Post(std::string_view route, const std::string& id,
                               const Json& body) const {
  if (const LocalTrials* own = local()) return CallLocally(*own, "POST", route, id, body);
  if (const size_t bytes = DumpJson(body).size(); bytes > net::Server::kMaxBodyBytes) {
    return Fail(Code::kUnsupported,
                "The trial's conversations and replies take {}, and a server accepts {}. Lower "
                "sample, or run it without a server.",
                FormatBytes(bytes), FormatBytes(net::Server::kMaxBodyBytes));
  }
  return std::get<wire::ApiClient>(through_).Post(route, id, body);
}

}  // namespace joust::front
