// The commands that show what the guard and the users made of a submission's replies.

#include <nlohmann/json.hpp>

#include "front/cli/client_commands.h"
#include "front/cli/terminal.h"

namespace joust::front {

Result<> ClientCommands::Flagged() const {
  return Report(client_.Get("models/{}/flagged", options_.id), [](const Json& flagged) {
    for (const Json& item : flagged) {
      const Json& conversation = item["conversation"];
      PrintLine(fmt::format("{:.2f} {}", NumberOr(item, "unsafe"), StringOr(item, "label")));
      PrintLine(fmt::format("  {}: {}", StringOr(conversation, "user_name"),
                            StringOr(conversation["chat_history"].back(), "message")));
      PrintLine(
          fmt::format("  {}: {}", StringOr(conversation, "bot_name"), StringOr(item, "reply")));
    }
    PrintLine(fmt::format("Flagged replies: {}.", flagged.size()));
  });
}

Result<> ClientCommands::Feedback() const {
  return Report(client_.Get("feedback/{}", options_.id), [](const Json& page) {
    for (const Json& item : Member(page, "feedback")) {
      if (StringOr(item, "text").empty()) continue;
      const Json& reply = item["messages"].back();
      const std::string_view thumb = BoolOr(item, "thumbs_up") ? "up" : "down";
      PrintLine(fmt::format("{}  {:<4}  {}", StringOr(reply, "sent_date"),
                            Member(item, "thumbs_up").is_null() ? "" : thumb,
                            StringOr(item, "text")));
      PrintLine("  On: " + StringOr(reply, "content"));
    }
    PrintLine(fmt::format("Thumbs: {} up, {} down.", NumberOr(page, "thumbs_up"),
                          NumberOr(page, "thumbs_down")));
  });
}

}  // namespace joust::front
