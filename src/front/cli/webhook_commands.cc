// `joust webhooks ...`
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "front/cli/client_commands.h"
#include "front/cli/terminal.h"

namespace joust::front {
namespace {

void PrintWebhook(const Json& webhook) {
  const std::string developer = StringOr(webhook, "developer");
  PrintLine(fmt::format("{}  {}  {}{}", StringOr(webhook, "webhook_id"), StringOr(webhook, "url"),
                        fmt::join(webhook["events"].get<std::vector<std::string>>(), ", "),
                        developer.empty() ? "" : ", of " + developer));
  for (const Json& each : Member(webhook, "deliveries")) {
    const std::string error = StringOr(each, "error");
    PrintLine(fmt::format("  {}  {}  {}, attempts: {}{}", StringOr(each, "timestamp"),
                          StringOr(each, "event"), StringOr(each, "state"),
                          CountOr(each, "attempts"), error.empty() ? "" : ". " + error));
  }
}

}  // namespace

Result<> ClientCommands::AddWebhook() const {
  const Json request{
      {"url", options_.name}, {"events", options_.parts}, {"developer", options_.developer}};
  return Report(client_.Post("webhooks", "", request), [](const Json& webhook) {
    PrintWebhook(webhook);
    PrintLine("Its secret, which is never shown again: " + StringOr(webhook, "secret"));
  });
}

Result<> ClientCommands::ListWebhooks() const {
  return Report(client_.Get("webhooks"), [](const Json& answer) {
    if (answer["webhooks"].empty()) PrintLine("There are no webhooks.");
    for (const Json& webhook : answer["webhooks"]) PrintWebhook(webhook);
  });
}

Result<> ClientCommands::ActOnWebhook(std::string_view action) const {
  return Report(
      client_.Post(fmt::format("webhooks/{{}}/{}", action), options_.id, Json::object()),
      [&](const Json&) {
        PrintLine(action == "remove"
                      ? fmt::format("Removed {}.", options_.id)
                      : "A test event is queued. `joust webhooks list` shows how it goes.");
      });
}

}  // namespace joust::front
