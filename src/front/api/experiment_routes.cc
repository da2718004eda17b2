#include "control/experiment/experiment_json.h"
#include "front/api/handler.h"
#include "front/api/paging.h"

namespace joust::front {
namespace {

Result<Json> Reported(const KeyedCall& call, const control::Experiment& experiment) {
  return control::ToJson(experiment, JOUST_TRY(call.services.experiments.Report(experiment)));
}

Result<Json> Create(const KeyedCall& call) {
  const control::Experiment draft = JOUST_TRY(call.Body().and_then(control::ParseExperiment));
  return Reported(call, JOUST_TRY(call.services.experiments.Create(call.caller, draft)));
}

Result<net::Response> ListExperiments(const KeyedCall& call) {
  Json list = Json::array();
  for (const control::Experiment& experiment :
       JOUST_TRY(call.services.experiments.List(call.caller))) {
    list.push_back(control::ToJson(experiment));
  }
  return PageOfList(call.request, list, "name");
}

Result<Json> ShowExperiment(const KeyedCall& call) {
  return Reported(call, JOUST_TRY(call.services.experiments.Get(call.caller, call.parameter())));
}

Result<Json> Stop(const KeyedCall& call) {
  return Reported(call, JOUST_TRY(call.services.experiments.Stop(call.caller, call.parameter())));
}

Result<Json> TakeMetricEvent(const KeyedCall& call) {
  const control::MetricEvent event = JOUST_TRY(call.Body().and_then(control::ParseMetricEvent));
  const bool is_new =
      JOUST_TRY(call.services.experiments.AddMetricEvent(call.caller, call.parameter(), event));
  return Json{{"metric", event.metric}, {"value", event.value}, {"duplicate", !is_new}};
}

}  // namespace

std::vector<net::Route> ExperimentRoutes(Services& services) {
  return {
      {"POST", "/api/experiments", Keyed(services, Create)},
      {"GET", "/api/experiments", KeyedResponse(services, ListExperiments)},
      {"GET", "/api/experiments/{}", Keyed(services, ShowExperiment)},
      {"POST", "/api/experiments/{}/stop", Keyed(services, Stop)},
      {"POST", "/api/experiments/{}/metrics", Keyed(services, TakeMetricEvent)},
  };
}

}  // namespace joust::front
