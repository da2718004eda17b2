#include "base/text.h"
#include "control/service/differing_settings.h"
#include "front/web/chart.h"
#include "front/web/visit.h"
#include "model/source_kind.h"
#include "wire/nullable.h"

namespace joust::front::web {
namespace {

constexpr size_t kRowsPerPage = 100;
constexpr size_t kLabelBytes = 28;

struct Column {
  std::string_view name;
  std::string_view field;
};

constexpr auto kColumns = std::to_array<Column>({
    {"rating", "celo_rating"},
    {"estimate", "estimate"},
    {"name", "sort_name"},
    {"votes", "num_battles"},
    {"wins", "win_ratio"},
    {"safety", "family_friendly_score"},
    {"throughput", "throughput"},
    {"size", "model_num_parameters"},
});

struct Order {
  Column column;
  bool ascending = false;

  bool has_tiers() const { return column.name == "rating" || column.name == "estimate"; }

  bool operator()(const Json& left, const Json& right) const {
    if (left["tier"] != right["tier"]) return left["tier"] < right["tier"];
    const Json& a = Member(left, column.field);
    const Json& b = Member(right, column.field);
    if (a.is_null() || b.is_null()) return !a.is_null();
    if (column.name == "rating" && left["rating_group"] != right["rating_group"]) {
      return left["rating_group"] < right["rating_group"];
    }
    return ascending ? a < b : b < a;
  }
};

Order OrderOf(const Visit& visit) {
  const auto* column = std::ranges::find(kColumns, visit.Field("sort"), &Column::name);
  return {column == kColumns.end() ? kColumns.front() : *column, visit.Field("order") == "up"};
}

bool IsAskedFor(const Visit& visit, const control::Standing& standing) {
  const control::Submission& submission = standing.submission;
  const std::string words = AsciiLower(
      fmt::format("{}\n{}\n{}\n{}", submission.id, submission.settings.model_name,
                  model::PublicName(submission.settings.model_repo), submission.developer));
  if (!words.contains(AsciiLower(Trim(visit.Field("q"))))) return false;
  const std::string show = visit.Field("show");
  if (show == "mine") return visit.viewer && visit.viewer->name == submission.developer;
  if (const auto status = control::kStatusNames.Find(show)) return submission.status == *status;
  return show == "all" || standing.rating || control::IsServing(submission.status) ||
         submission.status == control::Status::kPending;
}

Result<std::vector<Json>> ChosenRows(const Visit& visit, Seconds latency) {
  std::vector<Json> rows;
  for (const control::Standing& standing : JOUST_TRY(visit.services.AllStandings(visit.viewer))) {
    if (!IsAskedFor(visit, standing)) continue;
    Json record = control::RecordOf(standing, visit.services.records);
    if (visit.Field("show") == "eligible" && !record["ineligible_reason"].is_null()) continue;
    record["tier"] = OrderOf(visit).has_tiers() ? control::TierOf(record) : 0;
    record["sort_name"] = AsciiLower(control::DisplayName(standing.submission));
    record["throughput"] = wire::OrNull(
        control::ThroughputAt(standing.submission.findings.shown_latency().levels, latency));
    rows.push_back(std::move(record));
  }
  std::ranges::stable_sort(rows, OrderOf(visit));
  return rows;
}

// All rows share one scale.
void AddBars(std::span<Json> rows) {
  std::vector<double> ends;
  for (Json& row : rows) {
    for (const Json& end : row["rating_interval"]) ends.push_back(end.get<double>());
  }
  const Axis scale(ends);
  const auto place = [&](const Json& rating) { return scale.Percent(rating.get<double>()); };
  for (Json& row : rows) {
    const Json interval = row["rating_interval"];
    row["bar"] = interval.is_null() ? Json()
                                    : Json{{"low", place(interval[0])},
                                           {"at", place(row["celo_rating"])},
                                           {"high", place(interval[1])}};
  }
}

Chart FrontierChart(std::span<const Json> rows, Seconds latency) {
  Chart chart{.x_title = fmt::format("Replies per second at {:g} s", latency.count()),
              .y_title = "Rating"};
  std::vector<Point> points;
  for (const Json& row : rows) {
    if (row["throughput"].is_null() || row["rating_group"] != 0) continue;
    const Point at = points.emplace_back(NumberOr(row, "throughput"), NumberOr(row, "celo_rating"));
    const std::string name = StringOr(row, "display_name");
    chart.dots.push_back({at, fmt::format("{}: {:.0f}, {:.2f} replies/s", name, at.y, at.x),
                          "/models/" + StringOr(row, "submission_id"), Excerpt(name, kLabelBytes)});
  }
  chart.line = Frontier(std::move(points));
  for (Dot& dot : chart.dots) dot.faint = !std::ranges::contains(chart.line, dot.at);
  return chart;
}

// This page again, with some of its query changed.
std::string LinkWith(const Visit& visit, std::map<std::string, std::string> query) {
  for (const char* kept : {"q", "show", "sort", "order"}) query.emplace(kept, visit.Field(kept));
  std::erase_if(query, [](const auto& each) { return each.second.empty(); });
  return "/?" + net::EncodeForm({query.begin(), query.end()});
}

Json Headings(const Visit& visit) {
  const Order order = OrderOf(visit);
  Json headings;
  for (const Column& column : kColumns) {
    const bool chosen = column.name == order.column.name;
    const bool goes_up = chosen ? !order.ascending : column.name == "name";
    const char* direction = order.ascending ? "ascending" : "descending";
    headings[column.name] = {{"link", LinkWith(visit, {{"sort", std::string(column.name)},
                                                       {"order", goes_up ? "up" : ""}})},
                             {"sorted", chosen ? direction : "none"}};
  }
  return headings;
}

// The table knows the leader by its name, and not by its id. It is empty until there is a vote.
Result<std::string> OutlookText(Services& services) {
  const std::shared_ptr<const control::Board> board = JOUST_TRY(services.leaderboard.Current());
  if (board->tallies.empty() || board->outlook().is_null()) return "";
  const std::string leader = StringOr(board->outlook(), "leader");
  return ReplaceAll(StringOr(board->outlook(), "summary"), leader,
                    JOUST_TRY(services.submissions.NameOf(leader)));
}

Page ShowLeaderboard(const Visit& visit) {
  const Seconds latency = visit.services.submissions.evaluation().latency_target;
  std::vector<Json> all = JOUST_TRY(ChosenRows(visit, latency));
  const size_t pages = std::max<size_t>(1, (all.size() + kRowsPerPage - 1) / kRowsPerPage);
  const size_t page =
      std::clamp<size_t>(ParseNumber<size_t>(visit.Field("page")).value_or(1), 1, pages);
  const size_t first = (page - 1) * kRowsPerPage;
  const std::span<Json> rows =
      std::span(all).subspan(first, std::min(kRowsPerPage, all.size() - first));
  AddBars(rows);
  const std::vector<std::string> settings = control::DifferingSettings(rows);
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i]["differing_settings"] = settings[i];
    rows[i]["private"] = BoolOr(rows[i], "private");
    rows[i]["opens_tier"] = rows[i]["tier"] != (i == 0 ? Json(0) : rows[i - 1]["tier"]);
  }
  const std::string outlook = JOUST_TRY(OutlookText(visit.services));

  const auto any = [&](const char* field, const Json& value) {
    return std::ranges::any_of(rows, [&](const Json& row) { return row[field] >= value; });
  };
  const auto link_to = [&](size_t number) {
    return number < 1 || number > pages ? "" : LinkWith(visit, {{"page", std::to_string(number)}});
  };
  return visit.Render("leaderboard.html", {{"rows", Json::array_t(rows.begin(), rows.end())},
                                           {"total", all.size()},
                                           {"outlook", outlook},
                                           {"headings", Headings(visit)},
                                           {"chart", LayOut(FrontierChart(all, latency))},
                                           {"latency", latency.count()},
                                           {"any_provisional", any("rating_provisional", true)},
                                           {"any_apart", any("rating_group", 1)},
                                           {"previous", link_to(page - 1)},
                                           {"next", link_to(page + 1)},
                                           {"q", visit.Field("q")},
                                           {"show", visit.Field("show")},
                                           {"sort", visit.Field("sort")},
                                           {"order", visit.Field("order")}});
}

}  // namespace

std::vector<ConsoleRoute> LeaderboardRoutes() {
  return {{ConsoleRoute::Kind::kView, "/", ShowLeaderboard}};
}

}  // namespace joust::front::web
