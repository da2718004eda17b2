#include <ranges>

#include "base/text.h"
#include "control/experiment/experiment_json.h"
#include "front/web/visit.h"

namespace joust::front::web {
namespace {

Page ExperimentList(const Visit& visit, const std::optional<Error>& problem) {
  const control::Principal caller = JOUST_TRY(visit.Account());
  const std::vector<control::Experiment> all = JOUST_TRY(visit.services.experiments.List(caller));
  Json experiments = Json::array();
  for (const control::Experiment& each : all | std::views::reverse)
    experiments.push_back(control::ToJson(each));
  Json choices = Json::array();
  for (const control::Submission& each : JOUST_TRY(visit.services.submissions.List(caller))) {
    if (!control::IsServing(each.status) && each.status != control::Status::kInactive) continue;
    choices.push_back({{"id", each.id}, {"name", each.settings.model_name}});
  }
  Json draft;
  for (const char* name : {"name", "control", "variant", "duration"})
    draft[name] = visit.Field(name);
  return visit.Render("experiments.html",
                      {{"experiments", std::move(experiments)},
                       {"choices", std::move(choices)},
                       {"draft", std::move(draft)}},
                      problem);
}

Page ShowExperiments(const Visit& visit) { return ExperimentList(visit, {}); }

Page TakeExperiment(const Visit& visit) {
  const control::Principal caller = JOUST_TRY(visit.Account());
  Json body{{"name", Trim(visit.Field("name"))}};
  for (const char* arm : {"control", "variant"}) {
    body["arms"].push_back({{"name", arm}, {"submission", visit.Field(arm)}});
  }
  if (!Trim(visit.Field("duration")).empty()) body["duration"] = visit.Field("duration");
  const Result<control::Experiment> made =
      control::ParseExperiment(body).and_then([&](const control::Experiment& draft) {
        return visit.services.experiments.Create(caller, draft);
      });
  return made ? Redirect("/experiments/" + made->name) : ExperimentList(visit, made.error());
}

Page ShowExperiment(const Visit& visit) {
  control::Experiments& experiments = visit.services.experiments;
  const control::Experiment experiment =
      JOUST_TRY(experiments.Get(JOUST_TRY(visit.Account()), visit.parameter()));
  const control::ExperimentReport report = JOUST_TRY(experiments.Report(experiment));
  constexpr decltype(control::kMetricNames) kTitles{
      {"Replies per conversation", "Retried replies", "Thumbs up", "Next-day return"}};
  Json metrics = Json::array();
  for (size_t i = 0; i < kTitles.names.size(); ++i) {
    metrics.push_back(
        {{"name", control::kMetricNames.names[i]},
         {"title", kTitles.names[i]},
         {"is_share", static_cast<control::Metric>(i) != control::Metric::kConversationLength},
         {"more_is_better", static_cast<control::Metric>(i) != control::Metric::kRetryRate}});
  }
  Json shown = control::ToJson(experiment, report);
  for (const std::string name : shown["own_metrics"]) {
    const bool is_share = name.ends_with(control::kShareSuffix);
    std::string title =
        name.substr(0, name.find('.')) + (is_share ? ", share of users" : ", per user");
    if (name.ends_with(control::kReportedSuffix)) title += " reported on";
    // Only the application knows whether more is better.
    metrics.push_back(
        {{"name", name}, {"title", title}, {"is_share", is_share}, {"more_is_better", nullptr}});
    for (Json& arm : shown["arms"]) {
      arm["metrics"].emplace(name, nullptr);
      if (!arm["differences"].is_null()) arm["differences"].emplace(name, nullptr);
    }
  }
  return visit.Render("experiment.html",
                      {{"report", std::move(shown)}, {"metrics", std::move(metrics)}});
}

Page StopExperiment(const Visit& visit) {
  JOUST_TRY(visit.services.experiments.Stop(JOUST_TRY(visit.Account()), visit.parameter()));
  return Redirect("/experiments/" + visit.parameter());
}

}  // namespace

std::vector<ConsoleRoute> ExperimentPageRoutes() {
  using enum ConsoleRoute::Kind;
  return {{kView, "/experiments", ShowExperiments},
          {kForm, "/experiments", TakeExperiment},
          {kView, "/experiments/{}", ShowExperiment},
          {kForm, "/experiments/{}/stop", StopExperiment}};
}

}  // namespace joust::front::web
