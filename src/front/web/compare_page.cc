#include <ranges>

#include "front/web/battle_view.h"
#include "front/web/facts.h"
#include "front/web/visit.h"

namespace joust::front::web {
namespace {

// By how much a leads b, if votes link them.
Json Lead(const control::Board& board, const std::string& a, const std::string& b) {
  const std::optional<arena::Rating> found = board.Lead(a, b);
  if (!found) return nullptr;
  const arena::Rating& lead = *found;
  return {{"points", lead.rating},
          {"interval", Json::array({lead.low(), lead.high()})},
          {"clear", lead.low() > 0 || lead.high() < 0}};
}

// Their latest battles that have a vote, if the viewer may read any.
Result<Json> LatestBattles(const Visit& visit, const std::string& a, const std::string& b) {
  constexpr size_t kBattlesShown = 5;
  control::Battles& battles = visit.services.battles;
  if (a == b || !battles.AreOpenTo(visit.viewer)) return Json::array();
  const Json page =
      JOUST_TRY(battles.Find(JOUST_TRY(visit.Account()),
                             {.model = a, .rival = b, .outcomes = {control::BattleOutcome::kVoted}},
                             {.limit = kBattlesShown}));
  return BattleListView(page["battles"], a);
}

Result<Json> Comparison(const Visit& visit, const std::string& a, const std::string& b) {
  Services& services = visit.services;
  std::vector<control::Submission> pair;
  for (const std::string& id : {a, b})
    pair.push_back(JOUST_TRY(services.submissions.GetVisible(visit.viewer, id)));
  std::vector<Json> records;
  for (const control::Standing& standing : JOUST_TRY(services.Standings(std::move(pair)))) {
    records.push_back(control::RecordOf(standing, services.records));
  }
  const std::shared_ptr<const control::Board> board = JOUST_TRY(services.leaderboard.Current());
  Json battles = JOUST_TRY(LatestBattles(visit, a, b));
  return Json{{"records", records},
              {"battles", std::move(battles)},
              {"facts", FactsOf(records)},
              {"votes", VotesView(board->Between(a, b))},
              {"lead", Lead(*board, a, b)}};
}

Page ShowComparison(const Visit& visit) {
  const std::vector<control::Submission> all =
      JOUST_TRY(visit.services.submissions.ListVisible(visit.viewer));
  Json choices = Json::array();
  for (const control::Submission& each : all | std::views::reverse) {
    choices.push_back({{"id", each.id}, {"name", each.settings.model_name}});
  }
  const std::string a = visit.Field("a");
  const std::string b = visit.Field("b");
  Json pair = a.empty() || b.empty() ? Json() : JOUST_TRY(Comparison(visit, a, b));
  return visit.Render("compare.html", {{"choices", std::move(choices)},
                                       {"chosen", {{"a", a}, {"b", b}}},
                                       {"pair", std::move(pair)}});
}

}  // namespace

std::vector<ConsoleRoute> CompareRoutes() {
  return {{ConsoleRoute::Kind::kView, "/compare", ShowComparison}};
}

}  // namespace joust::front::web
