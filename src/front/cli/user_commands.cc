// `joust users ...`
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "front/cli/client_commands.h"
#include "front/cli/terminal.h"

namespace joust::front {

Result<> ClientCommands::EraseUser() const {
  return Report(client_.Post("users/erase", "", {{"user", options_.name}}), [&](const Json&
                                                                                    answer) {
    const Json& erased = answer["erased"];
    if (std::ranges::all_of(erased, [](const Json& count) { return count == 0; })) {
      PrintLine(fmt::format(
          "Nothing is stored of {}. If you expected something, check the key's name and the id.",
          options_.name));
      return;
    }
    PrintLine(fmt::format(
        "Erased {}. Battles: {}. Replies: {}. Metric events: {}. Conversations in trials: {}.",
        options_.name, CountOr(erased, "battles"), CountOr(erased, "replies"),
        CountOr(erased, "metric_events"), CountOr(erased, "trial_conversations")));
    PrintLine("Backups and exports from before now still hold their data.");
  });
}

Result<> ClientCommands::ExportUser() const {
  return SaveLines("users/export", DumpJson({{"user", options_.name}}));
}

}  // namespace joust::front
