#include "worker/routes.h"

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "protocol/envelope.h"

namespace joust {
namespace {

using http::Request;
using http::Response;

Result<Json> ReadBody(const Request& request, const std::string& token) {
  if (!token.empty() && !SameSecret(request.Bearer(), token)) {
    return Fail(Code::kUnauthenticated, "This worker needs its token. Send it as a bearer token.");
  }
  return ParseJson(request.body, "The body");
}

Result<Json> Complete(Engine& engine, const std::string& token, const Request& request) {
  const CompletionRequest parsed =
      JOUST_TRY(ReadBody(request, token).and_then(ParseCompletionRequest));
  return ToJson(JOUST_TRY(engine.Complete(parsed, request.cancelled)));
}

// KServe's clients wrap requests in "instances", and Chaiverse sends one bare.
Result<Json> PredictAll(Engine& engine, const std::string& token, const Request& request) {
  const auto predict = [&](const Json& instance) -> Result<Json> {
    const PredictRequest parsed = JOUST_TRY(ParsePredictRequest(instance));
    return ToJson(JOUST_TRY(engine.Predict(parsed, request.cancelled)));
  };
  const Json body = JOUST_TRY(ReadBody(request, token));
  const Json& instances = Member(body, "instances");
  if (instances.is_null()) return predict(body);
  if (!instances.is_array()) return Fail(Code::kInvalid, "instances must be a list of requests.");
  Json predictions = Json::array();
  for (const Json& instance : instances) predictions.push_back(JOUST_TRY(predict(instance)));
  return Json{{"predictions", std::move(predictions)}};
}

}  // namespace

std::vector<http::Route> WorkerRoutes(Engine& engine, const std::string& token) {
  return {
      {"GET", "/health", [](const Request&) { return JsonResponse({{"status", "ok"}}); }},
      {"POST", "/v1/completions",
       [&engine, token](const Request& request) {
         return Complete(engine, token, request).transform(JsonResponse);
       }},
      {"POST", "/v1/models/{}:predict",
       [&engine, token](const Request& request) -> Response {
         const Result<Json> answer = PredictAll(engine, token, request);
         return answer ? JsonResponse(*answer) : KServeErrorResponse(answer.error());
       }},
  };
}

}  // namespace joust
