#include <nlohmann/json.hpp>

#include "api/record.h"
#include "api/routes.h"
#include "protocol/envelope.h"
#include "service/keys.h"

namespace joust {
namespace {

using http::Request;
using http::Response;

Result<Response> Submit(Services& services, const Request& request) {
  const Principal caller = JOUST_TRY(Authenticate(services.store, request.Bearer()));
  const SubmitRequest parsed =
      JOUST_TRY(ParseJson(request.body, "The body").and_then(ParseSubmitRequest));
  const std::string id = JOUST_TRY(services.submissions.Submit(caller, parsed));
  return JsonResponse({{"submission_id", id}});
}

Result<Response> ListOwn(Services& services, const Request& request) {
  const Principal caller = JOUST_TRY(Authenticate(services.store, request.Bearer()));
  Json statuses = Json::object();
  for (const Submission& submission : JOUST_TRY(services.submissions.List(caller))) {
    statuses[submission.id] = kStatusNames[submission.status];
  }
  return JsonResponse(statuses);
}

Result<Response> Show(Services& services, const Request& request) {
  const Principal caller = JOUST_TRY(Authenticate(services.store, request.Bearer()));
  // The log is read second, so a final status always comes with the line that explains it.
  const Submission submission = JOUST_TRY(services.submissions.Get(caller, request.parameter));
  const std::vector<LogEntry> log = JOUST_TRY(services.submissions.LogOf(submission));
  const Standing standing = JOUST_TRY(services.leaderboard.Rate({submission})).front();
  Json record = RecordOf(standing, services.internal_developers);
  Json& logs = record["logs"] = Json::array();
  for (const auto& [time, level, text] : log) {
    logs.push_back(
        {{"timestamp", FormatTime(time)}, {"level", kLevelNames[level]}, {"entry", text}});
  }
  return JsonResponse(record);
}

Result<Response> Act(Services& services, Action action, const Request& request) {
  const Principal caller = JOUST_TRY(Authenticate(services.store, request.Bearer()));
  const Status status = JOUST_TRY(services.submissions.Act(caller, request.parameter, action));
  return JsonResponse({{"submission_id", request.parameter}, {"status", kStatusNames[status]}});
}

Result<Response> ShowLeaderboard(Services& services, const Request& /*request*/) {
  Json rows = Json::object();
  for (const Standing& standing : JOUST_TRY(services.leaderboard.All())) {
    rows[standing.submission.id] = RecordOf(standing, services.internal_developers);
  }
  return JsonResponse(rows);
}

}  // namespace

std::vector<http::Route> ModelRoutes(Services& services) {
  const auto shared = std::ref(services);
  std::vector<http::Route> routes{
      {"GET", "/api/health", [](const Request&) { return JsonResponse({{"status", "ok"}}); }},
      {"GET", "/api/leaderboard", std::bind_front(ShowLeaderboard, shared)},
      {"POST", "/api/models/submit", std::bind_front(Submit, shared)},
      {"GET", "/api/models", std::bind_front(ListOwn, shared)},
      {"GET", "/api/models/", std::bind_front(ListOwn, shared)},
      {"GET", "/api/models/{}", std::bind_front(Show, shared)},
  };
  for (const Action action : {Action::kDeactivate, Action::kRedeploy, Action::kTeardown}) {
    for (const char* method : {"GET", "POST"}) {
      routes.push_back({method, fmt::format("/api/models/{{}}/{}", kActionNames[action]),
                        std::bind_front(Act, shared, action)});
    }
  }
  return routes;
}

}  // namespace joust
