// `joust characters ...`
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/text.h"
#include "front/cli/character_file.h"
#include "front/cli/client_commands.h"
#include "front/cli/terminal.h"
#include "model/conversation.h"

namespace joust::front {

// All cards are read before any is sent. Here they may be larger than a request, or be YAML.
Result<> ClientCommands::InstallCharacters() const {
  std::vector<wire::Character> characters;
  for (const std::string& file : options_.parts) {
    characters.push_back(JOUST_TRY(ReadCharacterFile(file, model::Conversation().user_name)));
    for (const std::string& warning : characters.back().warnings) Log(Level::kWarning, warning);
  }
  for (const wire::Character& each : characters) {
    const Json card = wire::ToChaiverseJson(each);
    JOUST_TRY(Report(client_.Post("characters", "", card), [](const Json& answer) {
      PrintLine(fmt::format("{} {}.", BoolOr(answer, "replaced") ? "Replaced" : "Installed",
                            StringOr(answer, "name")));
    }));
  }
  return {};
}

Result<> ClientCommands::ListCharacters() const {
  return Report(client_.Get("characters"), [](const Json& answer) {
    std::vector<std::vector<std::string>> rows{{"Character", "Who they are"}};
    for (const Json& each : answer["characters"])
      rows.push_back({StringOr(each, "name"), Excerpt(StringOr(each, "memory"))});
    if (rows.size() > 1) {
      PrintTable(rows, /*last_texts=*/1);
    } else {
      PrintLine("None is installed, so the arena offers its built-in characters.");
    }
  });
}

Result<> ClientCommands::RemoveCharacter() const {
  return Report(client_.Post("characters/remove", "", {{"name", options_.name}}),
                [&](const Json&) { PrintLine(fmt::format("Removed {}.", options_.name)); });
}

}  // namespace joust::front
