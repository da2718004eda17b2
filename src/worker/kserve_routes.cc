#include "worker/kserve_routes.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "protocol/envelope.h"
#include "protocol/infer.h"
#include "protocol/openai.h"

namespace joust {
namespace {

Result<Json> PredictOne(const Worker& worker, const Json& body, const http::Cancelled& cancelled) {
  Engine* engine = JOUST_TRY(worker.RequireEngine());
  return ToJson(JOUST_TRY(engine->Predict(JOUST_TRY(ParsePredictRequest(body)), cancelled)));
}

Result<Json> JudgeOne(const Worker& worker, const Json& body, const http::Cancelled& cancelled) {
  if (!worker.guard) {
    return Fail(Code::kNotFound, "This worker has no guard. Start it with --guard.");
  }
  return ToJson(JOUST_TRY(worker.guard->Judge(JOUST_TRY(ParseJudgeRequest(body)), cancelled)));
}

// KServe's clients wrap requests in "instances", and Chaiverse sends one bare.
template <auto kVerb>
Result<http::Response> AnswerAll(const Worker& worker, const http::Request& request) {
  const Json body = JOUST_TRY(ParseJson(request.body, "The body"));
  const Json& instances = Member(body, "instances");
  if (instances.is_null()) return kVerb(worker, body, request.cancelled).transform(JsonResponse);
  if (!instances.is_array()) return Fail(Code::kInvalid, "instances must be a list of requests.");
  Json predictions = Json::array();
  for (const Json& instance : instances) {
    predictions.push_back(JOUST_TRY(kVerb(worker, instance, request.cancelled)));
  }
  return JsonResponse({{"predictions", std::move(predictions)}});
}

Result<http::Response> StreamPrediction(const Worker& worker, const http::Request& request) {
  Engine* engine = JOUST_TRY(worker.RequireEngine());
  PredictRequest parsed =
      JOUST_TRY(ParseJson(request.body, "The body").and_then(ParsePredictRequest));
  auto produce = [engine, parsed = std::move(parsed)](
                     const SendEvent& send, const http::Cancelled& cancelled) -> Result<> {
    const auto pass_on = [&](std::string_view text) { send({{"text", text}}); };
    const Prediction prediction = JOUST_TRY(engine->Predict(parsed, cancelled, pass_on));
    send({{"prediction", ToJson(prediction)}});
    return {};
  };
  return StreamEvents(std::move(produce), request.cancelled, ErrorResponse);
}

Result<http::Response> Explain(const Worker& /*worker*/, const http::Request& /*request*/) {
  http::Response response = KServeErrorResponse(
      {Code::kUnsupported, "There is no explainer. Use :predict, which scores every candidate."});
  response.status = 501;
  return response;
}

Result<http::Response> Infer(const Worker& worker, const http::Request& request) {
  Engine* engine = JOUST_TRY(worker.RequireEngine());
  const InferRequest parsed = JOUST_TRY(ParseInferRequest(request.headers, request.body));
  std::vector<Prediction> predictions;
  predictions.reserve(parsed.requests.size());
  for (const PredictRequest& each : parsed.requests) {
    predictions.push_back(JOUST_TRY(engine->Predict(each, request.cancelled)));
  }
  return InferResponse(request.parameter, parsed, predictions);
}

// OpenAI's list has the same path, so the answer has the fields of both.
Result<http::Response> ListModels(const Worker& worker, const http::Request& /*request*/) {
  const ModelCard card{worker.name, worker.started, "joust"};
  Json list = ModelList({&card, 1});
  list["models"] = Json::array({worker.name});
  return JsonResponse(list);
}

Result<http::Response> ShowReadiness(const Worker& worker, const http::Request& request) {
  if (!request.parameter.contains(':')) {
    JOUST_TRY(worker.CheckReady());
    return JsonResponse({{"name", request.parameter}, {"ready", true}});
  }
  http::Response response = KServeErrorResponse(
      {Code::kInvalid, fmt::format("{} does not take GET. Use POST.", Excerpt(request.path))});
  response.status = 405;
  return response;
}

Result<http::Response> DescribeServer(const Worker& /*worker*/, const http::Request& /*request*/) {
  return JsonResponse(InferServerMetadata(JOUST_VERSION));
}

Result<http::Response> DescribeModel(const Worker& worker, const http::Request& request) {
  JOUST_TRY(worker.RequireEngine());
  return JsonResponse(InferModelMetadata(request.parameter));
}

Result<> CheckModelName(const Worker& worker, std::string_view name) {
  if (name.empty() || name == worker.name || worker.answers_to_any_name) return {};
  return Fail(Code::kNotFound, "This worker has no model '{}'. Ask for '{}'.", Excerpt(name),
              worker.name);
}

http::Response ProbeReadiness(const Worker& worker, const http::Request& /*request*/) {
  const Result<> ready = worker.CheckReady();
  return ready ? JsonResponse({{"ready", true}}) : KServeErrorResponse(ready.error());
}

// The port opens only once all is loaded, so a worker that answers at all is alive.
http::Handler Probe(const Json& answer) {
  return [response = JsonResponse(answer)](const http::Request&) { return response; };
}

}  // namespace

std::vector<http::Route> KServeRoutes(const Worker& worker) {
  const auto checked =
      [&worker](Result<http::Response> (*answer)(const Worker&, const http::Request&)) {
        return [&worker, answer](const http::Request& request) {
          Result<http::Response> response =
              worker.CheckToken(request)
                  .and_then([&] { return CheckModelName(worker, request.parameter); })
                  .and_then([&] { return answer(worker, request); });
          return response ? *std::move(response) : KServeErrorResponse(response.error());
        };
      };
  return {
      {"GET", "/", Probe({{"status", "alive"}})},
      {"GET", "/v1/models", checked(ListModels)},
      {"GET", "/v1/models/{}", checked(ShowReadiness)},
      {"POST", "/v1/models/{}:predict", checked(AnswerAll<PredictOne>)},
      {"POST", "/v1/models/{}:explain", checked(Explain)},
      {"POST", "/v1/models/{}:stream", checked(StreamPrediction)},
      {"POST", "/v1/models/{}:judge", checked(AnswerAll<JudgeOne>)},
      {"GET", "/v2", checked(DescribeServer)},
      {"GET", "/v2/health/live", Probe({{"live", true}})},
      {"GET", "/v2/health/ready", std::bind_front(ProbeReadiness, std::cref(worker))},
      {"GET", "/v2/models", checked(ListModels)},
      {"GET", "/v2/models/{}", checked(DescribeModel)},
      {"GET", "/v2/models/{}/ready", checked(ShowReadiness)},
      {"POST", "/v2/models/{}/infer", checked(Infer)},
  };
}

}  // namespace joust
