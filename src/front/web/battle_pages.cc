#include <nlohmann/json.hpp>
#include <ranges>

#include "front/api/queries.h"
#include "front/web/battle_view.h"
#include "front/web/visit.h"

namespace joust::front::web {
namespace {

constexpr size_t kBattlesOnPage = 20;

// What the form shows again. It has one more field for a tag than there are tags.
Json FilterView(const net::Form& query) {
  Json filter{{"tags", Json::array()}};
  for (const char* name : {"model", "rival", "outcome", "flaw", "words", "character", "depth",
                           "start_date", "end_date"}) {
    filter[name] = net::FieldOf(query, name);
  }
  for (const auto& [name, value] : query) {
    if (name == "tag" && !value.empty()) filter["tags"].push_back(value);
  }
  filter["tags"].push_back("");
  return filter;
}

std::string LinkToPage(net::Form query, const std::string& cursor) {
  query.erase("cursor");
  query.emplace("cursor", cursor);
  std::erase_if(query, [](const auto& each) { return each.second.empty(); });
  return "/battles?" + net::EncodeForm(query);
}

Result<Json> FindPageOfBattles(const Visit& visit, const control::Principal& caller) {
  BattleQuery query = JOUST_TRY(ReadBattleQuery(visit.form));
  if (visit.Field("limit").empty()) query.paging.limit = kBattlesOnPage;
  return visit.services.battles.Find(caller, query.filter, query.paging);
}

// A filter that is wrong leaves the form on the page, to be corrected.
Page ShowBattles(const Visit& visit) {
  const control::Principal caller = JOUST_TRY(visit.Account());
  const Result<Json> found = FindPageOfBattles(visit, caller);
  if (!found && !visit.services.battles.AreOpenTo(caller)) return std::unexpected(found.error());
  const Json page = found.value_or(Json());

  Json choices = Json::array();
  const std::vector<control::Submission> visible =
      JOUST_TRY(visit.services.submissions.ListVisible(caller));
  for (const control::Submission& each : std::views::reverse(visible)) {
    if (each.findings.was_deployed)
      choices.push_back({{"id", each.id}, {"name", each.settings.model_name}});
  }
  const std::string next = StringOr(page, "next");
  return visit.Render("battles.html",
                      {{"battles", BattleListView(Member(page, "battles"), visit.Field("model"))},
                       {"warnings", found ? page["warnings"] : Json::array()},
                       {"filter", FilterView(visit.form)},
                       {"is_filtered", !visit.form.empty()},
                       {"choices", std::move(choices)},
                       {"outcomes", control::kBattleOutcomeNames.names},
                       {"flaws", control::kFlawNames.names},
                       {"depths", arena::kDepthRanges},
                       {"older", next.empty() ? "" : LinkToPage(visit.form, next)},
                       {"newest", visit.Field("cursor").empty() ? "" : LinkToPage(visit.form, "")}},
                      found ? std::nullopt : std::optional(found.error()));
}

Page ShowBattle(const Visit& visit) {
  Json battle =
      JOUST_TRY(visit.services.battles.Get(JOUST_TRY(visit.Account()), visit.parameter()));
  return visit.Render("battle.html", {{"battle", BattleView(std::move(battle))}});
}

}  // namespace

std::vector<ConsoleRoute> BattlePageRoutes() {
  using enum ConsoleRoute::Kind;
  return {{kView, "/battles", ShowBattles}, {kView, "/battles/{}", ShowBattle}};
}

}  // namespace joust::front::web
