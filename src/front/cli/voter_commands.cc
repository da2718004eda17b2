// The commands that decide whose votes count.

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "front/cli/client_commands.h"
#include "front/cli/terminal.h"

namespace joust::front {
namespace {

void PrintSubmissions(std::string_view before, const Json& ids, std::string_view after = "") {
  if (ids.empty()) return;
  PrintLine(fmt::format("{}: {}.{}", before, fmt::join(ids.get<std::vector<std::string>>(), ", "),
                        after));
}

void PrintVoters(std::string_view heading, const Json& voters) {
  if (!voters.empty()) PrintLine(heading);
  for (const Json& each : voters) {
    PrintLine(fmt::format("  {}, by {} at {}. {}", StringOr(each, "voter"), StringOr(each, "by"),
                          StringOr(each, "timestamp"), StringOr(each, "reason")));
  }
}

}  // namespace

Result<> ClientCommands::Exclude() const {
  Json body{{"voter", options_.name}, {"reason", options_.reason}};
  if (options_.undo_retirements) body["undo_retirements"] = true;
  return Report(client_.Post("voters/exclude", "", body), [&](const Json& answer) {
    PrintLine(fmt::format("{} is excluded. Votes taken out: {}.", options_.name,
                          CountOr(answer, "votes")));
    PrintSubmissions("Being redeployed", Member(answer, "redeployed"));
    PrintSubmissions("The remaining votes would not have retired",
                     Member(answer, "retirements_in_doubt"),
                     " To redeploy them, run this again with --undo-retirements.");
  });
}

Result<> ClientCommands::ChangeVoter(std::string_view action) const {
  const Json body{{"voter", options_.name}};
  return Report(client_.Post("voters/{}", action, body), [&](const Json& answer) {
    if (action == "include") {
      PrintLine(fmt::format("{} is not excluded. Votes put back: {}.", options_.name,
                            CountOr(answer, "votes")));
    } else {
      PrintLine(fmt::format("{} is {}trusted.", options_.name, action == "trust" ? "" : "not "));
    }
  });
}

Result<> ClientCommands::ListExcluded() const {
  return Report(client_.Get("voters/excluded"), [](const Json& list) {
    std::vector<std::vector<std::string>> rows{{"Voter", "Since", "By", "Reason"}};
    for (const Json& each : list) {
      rows.push_back({StringOr(each, "voter"), StringOr(each, "timestamp"), StringOr(each, "by"),
                      StringOr(each, "reason")});
    }
    PrintTable(rows);
  });
}

Result<> ClientCommands::ShowVoters() const {
  return Report(client_.Get("voters"), [](const Json& overview) {
    PrintLine(fmt::format(
        "Screening is set to {}. Retiring a model or changing the champion takes {} voters.",
        StringOr(overview, "screening"), CountOr(overview, "min_voters")));
    for (const Json& alarm : Member(overview, "alarms")) {
      PrintLine("Alarm: " + StringOr(alarm, "reason"));
    }
    PrintVoters("Left out:", Member(overview, "excluded"));
    PrintVoters("Flagged, and still counted in this dry run:", Member(overview, "spared"));
    PrintVoters("Trusted:", Member(overview, "trusted"));
    if (!Member(overview, "busiest").empty()) PrintLine("The most votes, among the others:");
    for (const Json& each : Member(overview, "busiest")) {
      PrintLine(fmt::format("  {}: {}", StringOr(each, "voter"), CountOr(each, "votes")));
    }
  });
}

}  // namespace joust::front
