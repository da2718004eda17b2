// The commands that read battles.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "front/cli/client_commands.h"
#include "front/cli/terminal.h"
#include "net/form.h"

namespace joust::front {
namespace {

std::string ShortenedForList(std::string_view text) { return Excerpt(text, 200); }

void PrintBattleSide(const Json& battle, const std::string& name,
                     std::string (*shown)(std::string_view)) {
  const Json& side = battle[name];
  std::vector<std::string> notes = side["flaws"];
  if (battle["winner"] == name) notes.insert(notes.begin(), "won");
  PrintLine(fmt::format("  {}{}: {}", StringOr(side, "model_name", "Reply " + name),
                        notes.empty() ? "" : fmt::format(" [{}]", fmt::join(notes, ", ")),
                        shown(StringOr(side, "text", "(not kept)"))));
}

// In a list it has only its last message, and the start of each text.
void PrintBattle(const Json& battle, bool is_whole) {
  const auto shown = is_whole ? Printable : ShortenedForList;
  std::string heading =
      fmt::format("{}  {}  winner: {}", StringOr(battle, "battle_id"),
                  StringOr(battle, "timestamp"), StringOr(battle, "winner", "no vote"));
  for (const auto& [key, value] : battle["tags"].items())
    heading += fmt::format("  {}:{}", key, value.get<std::string>());
  PrintLine(heading);
  for (const char* part : {"memory", "prompt"}) {
    const std::string text = StringOr(battle["conversation"], part);
    if (is_whole && !text.empty()) PrintLine(fmt::format("  ({}) {}", part, text));
  }
  const Json& history = Member(battle["conversation"], "chat_history");
  for (const Json& message : history) {
    if (!is_whole && &message != &history.back()) continue;
    PrintLine(
        fmt::format("  {}: {}", StringOr(message, "sender"), shown(StringOr(message, "message"))));
  }
  for (const char* side : {"a", "b"}) PrintBattleSide(battle, side, shown);
  for (const Json& vote : battle["votes"]) {
    if (!vote["reason"].is_null())
      PrintLine("  The voter's reason: " + shown(StringOr(vote, "reason")));
  }
}

void PrintBattles(const Json& page) {
  for (const Json& battle : page["battles"]) {
    PrintBattle(battle, false);
    PrintLine("");
  }
  if (!page["next"].is_null()) {
    ProgressDisplay().Note("For older ones, add --cursor " + StringOr(page, "next"));
  } else if (page["battles"].empty()) {
    ProgressDisplay().Note("No battle matches.");
  }
}

void PrintSplit(const Json& split, const Json& names) {
  std::vector<std::vector<std::string>> rows{
      {"By " + StringOr(split, "by"), "Votes", "Rating", "95% interval", "Model"}};
  for (const Json& slice : split["slices"]) {
    for (const std::string id : slice["ranking"]) {
      const Json& rating = slice["ratings"][id];
      rows.push_back(
          {StringOr(slice, "value"), DumpJson(rating["votes"]),
           fmt::format("{:.0f}{}", NumberOr(rating, "rating"),
                       BoolOr(rating, "provisional") ? " (provisional)" : ""),
           fmt::format("{:.0f}", fmt::join(rating["interval"].get<std::vector<double>>(), " to ")),
           StringOr(names, id) +
               (rating["group"] == 0 ? "" : " (no votes here link it to the first)")});
    }
  }
  PrintTable(rows, /*last_texts=*/1);
  if (const size_t omitted = CountOr(split, "omitted_slices"); omitted > 0)
    PrintLine(fmt::format("Smaller slices not shown: {}.", omitted));
  PrintLine("");
}

void PrintSlices(const Json& report) {
  if (report["splits"].empty()) {
    PrintLine(
        report["choices"].empty()
            ? "There are no votes to split yet."
            : fmt::format("No voted battle has that. Split by {}.",
                          fmt::join(report["choices"].get<std::vector<std::string>>(), ", ")));
    return;
  }
  for (const Json& split : report["splits"]) PrintSplit(split, report["model_names"]);
  for (const Json& each : report["differences"]) PrintLine(StringOr(each, "explanation"));
  PrintLine(fmt::format("{} is more than chance, in {} comparisons on {} votes.",
                        report["differences"].empty() ? "No difference" : "No other difference",
                        CountOr(report, "comparisons"), CountOr(report, "votes")));
}

}  // namespace

std::string ClientCommands::BattleQuery() const {
  net::Form query;
  for (const auto& [name, value] : options_.query) {
    if (!value.empty()) query.emplace(name, value);
  }
  for (const std::string& tag : options_.tags) query.emplace("tag", tag);
  return query.empty() ? "" : "?" + net::EncodeForm(query);
}

Result<> ClientCommands::Battles() const {
  if (options_.id.empty()) return Report(client_.Get("battles" + BattleQuery()), PrintBattles);
  if (!BattleQuery().empty())
    return Fail(Code::kInvalid, "A battle's id cannot go with filters. Give one or the other.");
  return Report(client_.Get("battles/{}", options_.id),
                [](const Json& battle) { PrintBattle(battle, true); });
}

Result<> ClientCommands::Slices() const {
  return Report(client_.Get("ratings/slices?by={}", options_.name), PrintSlices);
}

}  // namespace joust::front
