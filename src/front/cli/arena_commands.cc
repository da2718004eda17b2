// The commands on a server's votes and on what follows from them.

#include <nlohmann/json.hpp>

#include "front/cli/client_commands.h"
#include "front/cli/terminal.h"
#include "net/address.h"

namespace joust::front {

Result<> ClientCommands::Retirement() const {
  return Report(client_.Get("retirement"), [](const Json& review) {
    for (const Json& decision : Member(review, "decisions")) {
      PrintLine(StringOr(decision, "explanation"));
    }
    PrintLine(fmt::format("This changed nothing. The server's retirement is set to {}.",
                          StringOr(review, "mode")));
  });
}

Result<> ClientCommands::Export() const {
  if (options_.name != "battles.jsonl" && !BattleQuery().empty()) {
    return Fail(Code::kInvalid, "Only battles.jsonl can be filtered. Leave the filters out.");
  }
  return SaveLines("exports/" + net::EscapeUrl(options_.name) + BattleQuery());
}

Result<> ClientCommands::SaveLines(const std::string& path,
                                   const std::optional<std::string>& body) const {
  const auto print = [](std::string_view page) -> Result<> {
    if (PrintData(page)) return {};
    return FileError(errno, "write", "standard output");
  };
  if (options_.file.empty()) return client_.ReadLines(path, print, body);
  AtomicFile file = JOUST_TRY(AtomicFile::Create(options_.file));
  JOUST_TRY(client_.Download(path, std::bind_front(&AtomicFile::Write, &file), body));
  return file.Commit();
}

Result<> ClientCommands::Champion(std::string_view action) const {
  Json body{{"reason", options_.reason}};
  if (action == "set") body.update({{"submission_id", options_.id}, {"pin", options_.pin}});
  return Report(
      action.empty() ? client_.Get("champion") : client_.Post("champion/{}", action, body),
      [&](const Json& answer) {
        const std::string id = StringOr(answer, "submission_id");
        PrintLine(id.empty() ? "There is no champion, as no model battles."
                             : fmt::format("The champion is {}{}.", id,
                                           BoolOr(answer, "pinned") ? ", and it is pinned" : ""));
        if (const Json& challenge = Member(answer, "challenge"); !challenge.is_null()) {
          PrintLine(StringOr(challenge, "explanation"));
        }
        for (const Json& change : Member(answer, "history")) {
          PrintLine(fmt::format("{}  {}: {}", StringOr(change, "timestamp"),
                                StringOr(change, "submission_id"),
                                StringOr(change, "explanation")));
          if (!action.empty()) break;
        }
      });
}

}  // namespace joust::front
