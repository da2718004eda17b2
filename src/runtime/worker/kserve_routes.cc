#include "runtime/worker/kserve_routes.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "wire/envelope.h"
#include "wire/infer.h"
#include "wire/openai.h"

namespace joust::runtime {
namespace {

Result<Json> PredictOne(const Worker& worker, const Json& body, const net::Cancelled& cancelled) {
  Engine* engine = JOUST_TRY(worker.RequireEngine());
  return wire::ToJson(
      JOUST_TRY(engine->Predict(JOUST_TRY(wire::ParsePredictRequest(body)), cancelled)));
}

Result<Json> ModerateOne(const Worker& worker, const Json& body, const net::Cancelled& cancelled) {
  if (!worker.guard) {
    return Fail(Code::kNotFound, "This worker has no guard. Start it with --guard.");
  }
  return wire::ToJson(
      JOUST_TRY(worker.guard->Moderate(JOUST_TRY(wire::ParseModerationRequest(body)), cancelled)));
}

Result<Json> CompareOne(const Worker& worker, const Json& body, const net::Cancelled& cancelled) {
  if (!worker.judge) {
    return Fail(Code::kNotFound, "This worker has no judge. Start it with --judge.");
  }
  const std::vector<wire::Comparison> comparisons =
      JOUST_TRY(worker.judge->Compare(JOUST_TRY(wire::ParseComparisonRequest(body)), cancelled));
  return wire::ToJson(std::span(comparisons));
}

Result<Json> ScoreOne(const Worker& worker, const Json& body, const net::Cancelled& cancelled) {
  if (!worker.scorer) {
    return Fail(Code::kNotFound,
                "This worker scores only its own candidates. Start one with --reward alone.");
  }
  return wire::ToJson(
      JOUST_TRY(worker.scorer->Score(JOUST_TRY(wire::ParseScoreRequest(body)), cancelled)));
}

// KServe's clients wrap requests in "instances", and Chaiverse sends one bare.
template <auto kVerb>
Result<net::Response> AnswerAll(const Worker& worker, const net::Request& request) {
  const Json body = JOUST_TRY(ParseJsonBody(request.body));
  const Json& instances = Member(body, "instances");
  if (instances.is_null())
    return kVerb(worker, body, request.cancelled).transform(wire::JsonResponse);
  if (!instances.is_array())
    return Fail({.code = Code::kInvalid, .subject = "instances"},
                "instances must be a list of requests.");
  Json predictions = Json::array();
  for (const Json& instance : instances) {
    predictions.push_back(JOUST_TRY(kVerb(worker, instance, request.cancelled)));
  }
  return wire::JsonResponse({{"predictions", std::move(predictions)}});
}

Result<net::Response> StreamPrediction(const Worker& worker, const net::Request& request) {
  Engine* engine = JOUST_TRY(worker.RequireEngine());
  wire::PredictRequest parsed =
      JOUST_TRY(ParseJsonBody(request.body).and_then(wire::ParsePredictRequest));
  auto produce = [engine, parsed = std::move(parsed)](const wire::SendEvent& send,
                                                      const net::Cancelled& cancelled) -> Result<> {
    const auto pass_on = [&](std::string_view text) { send({{"text", text}}); };
    const wire::Prediction prediction = JOUST_TRY(engine->Predict(parsed, cancelled, pass_on));
    send({{"prediction", wire::ToJson(prediction)}});
    return {};
  };
  return wire::StreamEvents(std::move(produce), request.cancelled, wire::WorkerStreamErrorResponse);
}

Result<net::Response> Explain(const Worker& /*worker*/, const net::Request& /*request*/) {
  net::Response response = wire::KServeErrorResponse(
      {Code::kUnsupported, "There is no explainer. Use :predict, which scores every candidate."});
  response.status = 501;
  return response;
}

Result<net::Response> Infer(const Worker& worker, const net::Request& request) {
  Engine* engine = JOUST_TRY(worker.RequireEngine());
  const wire::InferRequest parsed =
      JOUST_TRY(wire::ParseInferRequest(request.headers, request.body));
  std::vector<wire::Prediction> predictions;
  predictions.reserve(parsed.requests.size());
  for (const wire::PredictRequest& each : parsed.requests) {
    predictions.push_back(JOUST_TRY(engine->Predict(each, request.cancelled)));
  }
  return wire::InferResponse(request.parameter, parsed, predictions);
}

// OpenAI's list has the same path, so the answer has the fields of both.
Result<net::Response> ListModels(const Worker& worker, const net::Request& /*request*/) {
  const wire::ModelCard card{worker.name, worker.started, "joust"};
  Json list = wire::ModelList({&card, 1});
  list["models"] = Json::array({worker.name});
  return wire::JsonResponse(list);
}

Result<net::Response> ShowReadiness(const Worker& worker, const net::Request& request) {
  if (!request.parameter.contains(':')) {
    JOUST_TRY(worker.CheckReady());
    return wire::JsonResponse({{"name", request.parameter}, {"ready", true}});
  }
  net::Response response = wire::KServeErrorResponse(
      {Code::kInvalid, fmt::format("{} does not take GET. Use POST.", Excerpt(request.path))});
  response.status = 405;
  return response;
}

Result<net::Response> DescribeServer(const Worker& /*worker*/, const net::Request& /*request*/) {
  return wire::JsonResponse(wire::InferServerMetadata(JOUST_VERSION));
}

Result<net::Response> DescribeModel(const Worker& worker, const net::Request& request) {
  JOUST_TRY(worker.RequireEngine());
  return wire::JsonResponse(wire::InferModelMetadata(request.parameter));
}

Result<> CheckModelName(const Worker& worker, std::string_view name) {
  if (name.empty() || name == worker.name || worker.answers_to_any_name) return {};
  return Fail(Code::kNotFound, "This worker has no model '{}'. Ask for '{}'.", Excerpt(name),
              worker.name);
}

net::Response ProbeReadiness(const Worker& worker, const net::Request& /*request*/) {
  const Result<> ready = worker.CheckReady();
  return ready ? wire::JsonResponse({{"ready", true}}) : wire::KServeErrorResponse(ready.error());
}

// The port opens only once all is loaded, so a worker that answers at all is alive.
net::Handler Probe(const Json& answer) {
  return [response = wire::JsonResponse(answer)](const net::Request&) { return response; };
}

}  // namespace

std::vector<net::Route> KServeRoutes(const Worker& worker) {
  const auto checked =
      [&worker](Result<net::Response> (*answer)(const Worker&, const net::Request&)) {
        return [&worker, answer](const net::Request& request) {
          Result<net::Response> response =
              worker.CheckToken(request)
                  .and_then([&] { return CheckModelName(worker, request.parameter); })
                  .and_then([&] { return answer(worker, request); });
          return response ? *std::move(response) : wire::KServeErrorResponse(response.error());
        };
      };
  return {
      {"GET", "/", Probe({{"status", "alive"}})},
      {"GET", "/v1/models", checked(ListModels)},
      {"GET", "/v1/models/{}", checked(ShowReadiness)},
      {"POST", "/v1/models/{}:predict", checked(AnswerAll<PredictOne>)},
      {"POST", "/v1/models/{}:explain", checked(Explain)},
      {"POST", "/v1/models/{}:stream", checked(StreamPrediction)},
      {"POST", "/v1/models/{}:judge", checked(AnswerAll<ModerateOne>)},
      {"POST", "/v1/models/{}:compare", checked(AnswerAll<CompareOne>)},
      {"POST", "/v1/models/{}:score", checked(AnswerAll<ScoreOne>)},
      {"GET", "/v2", checked(DescribeServer)},
      {"GET", "/v2/health/live", Probe({{"live", true}})},
      {"GET", "/v2/health/ready", std::bind_front(ProbeReadiness, std::cref(worker))},
      {"GET", "/v2/models", checked(ListModels)},
      {"GET", "/v2/models/{}", checked(DescribeModel)},
      {"GET", "/v2/models/{}/ready", checked(ShowReadiness)},
      {"POST", "/v2/models/{}/infer", checked(Infer)},
  };
}

}  // namespace joust::runtime
