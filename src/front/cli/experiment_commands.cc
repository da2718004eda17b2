// `joust experiment ...`

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "control/experiment/experiment_report.h"
#include "front/cli/client_commands.h"
#include "front/cli/terminal.h"

namespace joust::front {
namespace {

// [NAME=]SUBMISSION[:WEIGHT]
Result<Json> ParseArm(std::string_view text) {
  Json arm;
  if (const size_t equals = text.find('='); equals != std::string_view::npos) {
    arm["name"] = text.substr(0, equals);
    text.remove_prefix(equals + 1);
  }
  const size_t colon = text.find(':');
  arm["submission"] = text.substr(0, colon);
  if (colon == std::string_view::npos) return arm;
  const auto weight = ParseNumber<double>(TrimEnd(text.substr(colon + 1), "%"));
  if (!weight) {
    return Fail(Code::kInvalid, "'{}' has no number after its colon. Write SUBMISSION:WEIGHT.",
                Excerpt(text));
  }
  arm["weight"] = *weight;
  return arm;
}

std::string FormatEstimate(const Json& estimate) {
  if (estimate.is_null()) return "-";
  const double value = NumberOr(estimate, "value");
  const Json& interval = Member(estimate, "interval");
  if (interval.is_null()) return fmt::format("{:.3f}", value);
  return fmt::format("{:.3f} ± {:.3f}", value, interval[1].get<double>() - value);
}

void PrintReport(const Json& report) {
  PrintLine(TrimEnd(fmt::format("{} is {}. {}", StringOr(report, "name"), StringOr(report, "state"),
                                StringOr(report, "waiting"))));
  if (Member(report, "started").is_null()) return;
  std::vector<std::vector<std::string>> rows{
      {"Arm (95%)", "Users", "Conversation length", "Retry rate", "Thumbs up", "Next-day return"}};
  std::vector<std::string> metrics(control::kMetricNames.names.begin(),
                                   control::kMetricNames.names.end());
  for (const Json& name : Member(report, "own_metrics"))
    rows[0].push_back(metrics.emplace_back(name.get<std::string>()));
  const auto add = [&](std::vector<std::string> row, const Json& estimates) {
    for (const std::string& name : metrics) row.push_back(FormatEstimate(Member(estimates, name)));
    rows.push_back(std::move(row));
  };
  const Json& arms = report["arms"];
  for (const Json& arm : arms) {
    add({StringOr(arm, "name"), DumpJson(arm["users"])}, arm["metrics"]);
    if (&arm != &arms[0]) add({"  minus " + StringOr(arms[0], "name"), ""}, arm["differences"]);
  }
  PrintTable(rows);
  for (const Json& warning : report["warnings"])
    PrintLine("Warning: " + warning.get<std::string>());
}

Result<> Print(const Result<Json>& report, bool json) {
  return report.transform(json ? PrintJson : PrintReport);
}

}  // namespace

Result<> ClientCommands::CreateExperiment() const {
  Json body{{"name", options_.name}, {"arms", Json::array()}};
  if (!options_.duration.empty()) body["duration"] = options_.duration;
  for (const std::string& arm : options_.parts) body["arms"].push_back(JOUST_TRY(ParseArm(arm)));
  return Print(client_.Post("experiments", "", body), options_.json);
}

Result<> ClientCommands::ShowExperiment() const {
  if (!options_.name.empty())
    return Print(client_.Get("experiments/{}", options_.name), options_.json);
  return Report(client_.Get("experiments"), [](const Json& list) {
    std::vector<std::vector<std::string>> rows{{"Experiment", "State", "Started", "Ended"}};
    for (const Json& each : list) {
      rows.push_back({StringOr(each, "name"), StringOr(each, "state"),
                      StringOr(each, "started", "-"), StringOr(each, "ended", "-")});
    }
    PrintTable(rows);
  });
}

Result<> ClientCommands::StopExperiment() const {
  return Print(client_.Post("experiments/{}/stop", options_.name, Json::object()), options_.json);
}

}  // namespace joust::front
