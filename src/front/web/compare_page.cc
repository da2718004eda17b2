#include <ranges>

#include "front/web/facts.h"
#include "front/web/visit.h"

namespace joust::front::web {
namespace {

// By how much a leads b, if votes link them.
Json Lead(const control::Board& board, const std::string& a, const std::string& b) {
  const arena::Rating* first = board.plain.Find(a);
  const arena::Rating* second = board.plain.Find(b);
  if (!first || !second || first == second || first->group != second->group) return nullptr;
  const arena::Rating lead{first->rating - second->rating,
                           std::sqrt(board.plain.DifferenceVariance(*first, *second))};
  return {{"points", lead.rating},
          {"interval", Json::array({lead.low(), lead.high()})},
          {"clear", lead.low() > 0 || lead.high() < 0}};
}

Result<Json> Comparison(Services& services, const std::string& a, const std::string& b) {
  std::vector<control::Submission> pair;
  for (const std::string& id : {a, b})
    pair.push_back(JOUST_TRY(services.submissions.GetPublic(id)));
  std::vector<Json> records;
  for (const control::Standing& standing : JOUST_TRY(services.Standings(std::move(pair)))) {
    records.push_back(control::RecordOf(standing, services.records));
  }
  const std::shared_ptr<const control::Board> board = JOUST_TRY(services.leaderboard.Current());
  return Json{{"records", records},
              {"facts", FactsOf(records)},
              {"votes", VotesView(board->Between(a, b))},
              {"lead", Lead(*board, a, b)}};
}

Page ShowComparison(const Visit& visit) {
  const std::vector<control::Submission> all = JOUST_TRY(visit.services.submissions.ListPublic());
  Json choices = Json::array();
  for (const control::Submission& each : all | std::views::reverse) {
    choices.push_back({{"id", each.id}, {"name", each.settings.model_name}});
  }
  const std::string a = visit.Field("a");
  const std::string b = visit.Field("b");
  Json pair = a.empty() || b.empty() ? Json() : JOUST_TRY(Comparison(visit.services, a, b));
  return visit.Render("compare.html", {{"choices", std::move(choices)},
                                       {"chosen", {{"a", a}, {"b", b}}},
                                       {"pair", std::move(pair)}});
}

}  // namespace

std::vector<ConsoleRoute> CompareRoutes() {
  return {{ConsoleRoute::Kind::kView, "/compare", ShowComparison}};
}

}  // namespace joust::front::web
