#include "control/experiment/experiment_json.h"

#include <cmath>
#include <set>

#include <ranges>
#include "base/duration.h"
#include "base/text.h"
#include "wire/chat.h"
#include "wire/field_json.h"
#include "wire/fields.h"
#include "wire/nullable.h"

namespace joust::control {
namespace {

constexpr size_t kMaxArms = 16;
constexpr size_t kMaxNameBytes = 64;

// Such a name stands in an address as it is.
void ReadName(wire::Fields& fields, std::string& name) {
  fields.Read("name", name);
  if (fields.Take("name").is_string() &&
      (name.empty() || name.size() > kMaxNameBytes || name.starts_with('.') ||
       !IsAlphanumericOr(name, "_-."))) {
    fields.Expected("name", fmt::format("1 to {} letters, digits, '_', '-' or '.'", kMaxNameBytes));
  }
}

Arm ReadArm(wire::Fields fields) {
  Arm arm;
  fields.Require("submission");
  fields.Read("submission", arm.submission_id);
  arm.name = arm.submission_id;
  ReadName(fields, arm.name);
  fields.Read("weight", arm.weight, 0.0001, 1'000'000);
  fields.RejectUnread();
  return arm;
}

std::vector<Arm> ReadArms(wire::Fields& fields) {
  const Json& list = fields.Take("arms");
  if (!list.is_array() || list.size() < 2 || list.size() > kMaxArms) {
    fields.Expected("arms",
                    fmt::format("a list of 2 to {} {{name, submission, weight}}", kMaxArms));
    return {};
  }
  std::vector<Arm> arms;
  std::set<std::string> names;
  for (size_t i = 0; i < list.size(); ++i) {
    const Arm& arm = arms.emplace_back(ReadArm(fields.Child(fmt::format("arms[{}]", i), list[i])));
    if (!arm.name.empty() && !names.insert(arm.name).second) {
      fields.Fault("arms",
                   fmt::format("has two named {}; give each its own name.", Excerpt(arm.name)));
    }
  }
  return arms;
}

// With few users, Student's interval can reach past what a metric can be.
Json EstimateWithin(const Estimate& estimate, const Interval& possible) {
  const auto clipped = [&](const Interval& interval) {
    return Interval{std::max(interval.low, possible.low), std::min(interval.high, possible.high)};
  };
  return {{"value", estimate.value},
          {"interval", wire::OrNull(estimate.interval().transform(clipped))}};
}

Json EstimatesOf(const ArmReport& arm, bool differences) {
  const auto up_to = [&](double most) { return Interval{differences ? -most : 0, most}; };
  Json json = Json::object();
  for (size_t i = 0; i < arm.metrics.size(); ++i) {
    const std::optional<Estimate>& estimate = (differences ? arm.differences : arm.metrics)[i];
    const double most = static_cast<Metric>(i) == Metric::kConversationLength ? HUGE_VAL : 1;
    json[kMetricNames.names[i]] = estimate ? EstimateWithin(*estimate, up_to(most)) : Json();
  }
  for (const auto& [name, estimate] : differences ? arm.own_differences : arm.own_metrics) {
    json[name] = EstimateWithin(
        estimate, name.ends_with(kShareSuffix) ? up_to(1) : Interval{-HUGE_VAL, HUGE_VAL});
  }
  return json;
}

}  // namespace

Result<Experiment> ParseExperiment(const Json& body) {
  Experiment experiment;
  wire::Fields fields(body);
  fields.Require("name");
  ReadName(fields, experiment.name);
  experiment.arms = ReadArms(fields);
  if (const Json& given = fields.Take("duration"); !given.is_null()) {
    const Result<Seconds> duration = ParseDuration(StringOr(body, "duration", DumpJson(given)));
    if (!duration) fields.Fault("duration", duration.error());
    experiment.duration = duration.value_or(Seconds(0));
  }
  fields.RejectUnread();
  JOUST_TRY(fields.Check());
  return experiment;
}

Result<MetricEvent> ParseMetricEvent(const Json& body) {
  constexpr double kLargestValue = 1e12;
  MetricEvent event;
  wire::Fields fields(body);
  for (const char* key : {"user_id", "metric"}) fields.Require(key);
  wire::ReadId(fields, "user_id", event.user_id);
  wire::ReadId(fields, "event_id", event.event_id);
  fields.Read("metric", event.metric);
  if (const Json& value = fields.Take("value"); value.is_boolean()) {
    event.value = value.get<bool>() ? 1 : 0;
  } else {
    fields.Read("value", event.value, -kLargestValue, kLargestValue);
  }
  const std::string& name = event.metric;
  if (kMetricNames.Find(name)) {
    fields.Fault("metric", "names one that Joust measures itself; choose another name.");
  } else if (fields.Take("metric").is_string() &&
             (name.empty() || name.size() > kMaxNameBytes || !IsAlphanumericOr(name, "_-"))) {
    fields.Expected("metric", fmt::format("1 to {} letters, digits, '_' or '-'", kMaxNameBytes));
  }
  fields.RejectUnread();
  JOUST_TRY(fields.Check());
  return event;
}

Json ToJson(std::span<const Arm> arms) {
  Json json = Json::array();
  for (const Arm& arm : arms) json.push_back(wire::ToJson(arm));
  return json;
}

std::vector<Arm> ArmsFrom(const Json& json) {
  std::vector<Arm> arms;
  for (const Json& arm : json) arms.push_back(wire::FromJson<Arm>(arm));
  return arms;
}

Json ToJson(const Experiment& experiment) {
  return {{"name", experiment.name},
          {"owner", experiment.owner},
          {"state", kExperimentStateNames[experiment.state]},
          {"waiting", wire::OrNull(experiment.waiting)},
          {"arms", ToJson(std::span(experiment.arms))},
          {"duration", experiment.duration.count()},
          {"created", FormatTime(experiment.created)},
          {"started", wire::OrNull(experiment.started)},
          {"ended", wire::OrNull(experiment.ended)}};
}

Json ToJson(const Experiment& experiment, const ExperimentReport& report) {
  Json json = ToJson(experiment);
  std::set<std::string> own_metrics;
  for (size_t i = 0; i < report.arms.size(); ++i) {
    const ArmReport& arm = report.arms[i];
    json["arms"][i].update({{"users", arm.users},
                            {"replies", arm.replies},
                            {"metrics", EstimatesOf(arm, false)},
                            {"differences", i == 0 ? Json() : EstimatesOf(arm, true)}});
    own_metrics.insert_range(std::views::keys(arm.own_metrics));
  }
  json["own_metrics"] = own_metrics;
  json["split_p_value"] = report.split_p_value;
  Json& warnings = json["warnings"] = Json::array();
  if (report.split_is_off()) {
    warnings.push_back(fmt::format(
        "The users are not split as the weights say (p = {:.2g}), so the differences may be "
        "biased. Look for an arm whose chats fail, or an application that drops some users.",
        report.split_p_value));
  }
  return json;
}

}  // namespace joust::control
