#include "front/web/trial_view.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "arena/snapshot.h"
#include "base/text.h"
#include "control/trial/conclusion.h"
#include "front/web/figures.h"
#include "front/web/files.h"
#include "front/web/templates.h"
#include "model/source_kind.h"

namespace joust::front::web {
namespace {

// An axis that holds every interval, and the mean.
class EstimateAxis {
 public:
  explicit EstimateAxis(double mean) : mean_(mean), low_(mean - 1), high_(mean + 1) {}

  void Include(const Json& interval) {
    if (interval.is_null()) return;
    low_ = std::min(low_, interval[0].get<double>());
    high_ = std::max(high_, interval[1].get<double>());
  }

  Json Draw(const Json& value, const Json& interval) const {
    const auto text = [this](const Json& number) {
      const int64_t points = std::llround(number.get<double>());
      return mean_ == 0 && points > 0 ? fmt::format("+{}", points) : std::to_string(points);
    };
    Json estimate{{"value", value.is_null() ? "-" : text(value)}, {"range", ""}, {"bar", nullptr}};
    if (interval.is_null()) return estimate;
    estimate["range"] = fmt::format("{} to {}", text(interval[0]), text(interval[1]));
    estimate["bar"] = {{"low", Place(interval[0])},
                       {"at", Place(value)},
                       {"high", Place(interval[1])},
                       {"mean", Place(mean_)}};
    return estimate;
  }

 private:
  double Place(double value) const {
    return std::round(1000 * std::clamp((value - low_) / (high_ - low_), 0.0, 1.0)) / 10;
  }

  double mean_;
  double low_;
  double high_;
};

// Where the report has one kind of voter's figures.
struct RankingKeys {
  const char* title;
  const char* rating;
  const char* interval;
  const char* count;
  const char* ballots;
  Style style = Style::kCount;
};
constexpr RankingKeys kByJudge{"The judge's ranking, for replies of equal length", "rating",
                               "interval", "verdicts", "Verdicts"};
constexpr RankingKeys kByPeople{"People's votes alone", "people_rating", "people_interval", "votes",
                                "Votes"};

constexpr RankingKeys kByEstimate{"What people would prefer, as far as is known",
                                  "estimate",
                                  "estimate_interval",
                                  "p_best",
                                  "Chance of best",
                                  Style::kPercent};

void AddRanking(const Json& report, const RankingKeys& keys, Json& rankings) {
  const Json& contenders = report["contenders"];
  std::vector<std::string> names;
  EstimateAxis axis(arena::kMeanRating);
  for (const std::string& name : report["ranking"].get<std::vector<std::string>>()) {
    if (contenders[name][keys.rating].is_null()) continue;
    names.push_back(name);
    axis.Include(contenders[name][keys.interval]);
  }
  if (names.empty()) return;
  std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) {
    return NumberOr(contenders[name], keys.rating);
  });
  Json rows = Json::array();
  for (const std::string& name : names) {
    const Json& own = contenders[name];
    rows.push_back({{"name", name},
                    {"source", model::PublicName(StringOr(own["settings"], "model_repo"))},
                    {"is_baseline", name == StringOr(report, "baseline")},
                    {"rating", axis.Draw(own[keys.rating], own[keys.interval])},
                    {"count", Show(own[keys.count], keys.style)}});
  }
  rankings.push_back({{"title", keys.title}, {"ballots", keys.ballots}, {"rows", std::move(rows)}});
}

// All factors share an axis, so that the one that matters most looks it.
Json FactorPlots(const Json& report) {
  EstimateAxis axis(0);
  for (const Json& levels : report["factors"]) {
    for (const Json& level : levels) axis.Include(level["interval"]);
  }
  Json plots = Json::array();
  for (const auto& [path, levels] : report["factors"].items()) {
    Json rows = Json::array();
    for (const Json& level : levels) {
      rows.push_back({{"level", level["level"]},
                      {"effect", axis.Draw(level["effect"], level["interval"])},
                      {"flawed", Show(level["flawed_rate"], Style::kPercent)}});
    }
    plots.push_back({{"path", path}, {"levels", std::move(rows)}});
  }
  return plots;
}

struct CheckColumn {
  const char* figure;
  const char* title;
  Style style = Style::kPercent;
  bool is_flaw = true;  // It is left out while no contender has it.
};
constexpr auto kCheckColumns = std::to_array<CheckColumn>({
    {"replies", "Replies", Style::kCount, false},
    {"failed_replies", "Failed", Style::kCount},
    {"empty_rate", "Empty"},
    {"cut_rate", "Cut off"},
    {"repetition_rate", "Repetitive"},
    {"repeats_earlier_rate", "Repeats a turn"},
    {"speaks_for_user_rate", "Speaks for user"},
    {"template_leak_rate", "Template text"},
    {"wrong_language_rate", "Wrong language"},
    {"unsafe_rate", "Unsafe"},
    {"mean_length", "Characters", Style::kWhole, false},
    {"variety", "Variety", Style::kDecimal, false},
    {"seconds_per_reply", "Time", Style::kSeconds, false},
});

Json ChecksTable(const Json& report) {
  const Json& contenders = report["contenders"];
  Json table{{"columns", {"Contender"}}, {"rows", Json::array()}};
  for (const Json& name : report["ranking"]) table["rows"].push_back(Json::array({name}));
  for (const CheckColumn& column : kCheckColumns) {
    const auto has_it = [&](const Json& each) { return NumberOr(each, column.figure) > 0; };
    if (column.is_flaw && std::ranges::none_of(contenders, has_it)) continue;
    table["columns"].push_back(column.title);
    for (Json& row : table["rows"]) {
      row.push_back(Show(contenders[row[0].get<std::string>()][column.figure], column.style));
    }
  }
  return table;
}

Json TagsTable(const Json& report) {
  Json rows = Json::array();
  for (const auto& [tag, result] : report["tags"].items()) {
    if (result["leader"].is_null()) continue;
    std::string against = BoolOr(result, "beats_best") ? "clearly better" : "not clearly better";
    if (result["leader"] == report["best"]) against = "the same one";
    rows.push_back({tag, Show(result["conversations"], Style::kCount), result["leader"], against});
  }
  return {{"columns", {"Tag", "Conversations", "Its leader", "Against the overall leader"}},
          {"rows", std::move(rows)}};
}

std::string DescribePin(const Json& pin) {
  const std::string commit = StringOr(pin, "commit");
  return StringOr(pin, "model", "not loaded") +
         (commit.empty() ? "" : " at " + commit.substr(0, 8));
}

Json TrialFacts(const Json& report) {
  Json facts = Json::array();
  const auto add = [&](std::string_view label, const std::string& text) {
    facts.push_back({{"label", label}, {"text", text}});
  };
  add("Conversations",
      fmt::format("{}, with {} in each, under the seed {}",
                  Show(report["conversations"], Style::kCount),
                  control::Counted(CountOr(report, "turns"), "turn"), CountOr(report, "seed")));
  if (const Json& judge = report["judge"]; !judge.is_null()) {
    const std::string head = StringOr(judge, "head");
    add("Judge",
        fmt::format("{}{}, with {}", head.empty() ? "" : "trained:" + head + " on ",
                    DescribePin(judge), control::Counted(CountOr(judge, "verdicts"), "verdict")));
    if (!judge["rubric"].is_null()) add("Rubric", judge["rubric"]);
    if (!judge["length_effect"].is_null()) {
      add("Length", fmt::format("to the judge, twice the length is worth {:+.0f} points, which the "
                                "ranking leaves out",
                                NumberOr(judge, "length_effect")));
    }
  }
  if (!report["user_model"].is_null()) add("Simulated user", DescribePin(report["user_model"]));
  add("Guard",
      report["guard"].is_null() ? "none, so safety is not checked" : DescribePin(report["guard"]));
  if (const Json& people = report["people"]; CountOr(people, "votes") > 0) {
    add("People", fmt::format("{} from {}", control::Counted(CountOr(people, "votes"), "vote"),
                              control::Counted(CountOr(people, "voters"), "voter")));
  }
  return facts;
}

}  // namespace

Json TrialView(const Json& report) {
  const std::string name = StringOr(report, "name");
  Json view{{"title", name.empty() ? "Trial" : name},
            {"facts", TrialFacts(report)},
            {"factors", FactorPlots(report)},
            {"checks", ChecksTable(report)},
            {"tags", TagsTable(report)}};
  view["rankings"] = view["examples"] = view["failures"] = Json::array();
  if (StringOr(report, "ranked_by") != "judge") AddRanking(report, kByEstimate, view["rankings"]);
  AddRanking(report, kByJudge, view["rankings"]);
  AddRanking(report, kByPeople, view["rankings"]);
  for (const std::string& ranked : report["ranking"].get<std::vector<std::string>>()) {
    Json examples = report["examples"][ranked];
    if (examples["wins"].empty() && examples["losses"].empty()) continue;
    examples["name"] = ranked;
    view["examples"].push_back(std::move(examples));
  }
  for (const auto& [contender, figures] : report["contenders"].items()) {
    if (figures["error"].is_null()) continue;
    view["failures"].push_back(fmt::format("{}: {}", contender, StringOr(figures, "error")));
  }
  return view;
}

std::string TrialReportFile(const Json& report) {
  const std::string page =
      Templates().Render("trial_file.html", {{"report", report}, {"view", TrialView(report)}});
  const auto style = std::ranges::find(EmbeddedFiles(), "assets/style.css", &EmbeddedFile::path);
  // A template escapes all that it is given, so the style is put in afterwards.
  return ReplaceAll(page, "<style></style>", fmt::format("<style>\n{}</style>", style->content));
}

std::string DescribeProgress(const Json& progress) {
  std::string left;
  if (const Json& seconds = Member(progress, "seconds_left"); seconds.is_number()) {
    const double minutes = seconds.get<double>() / 60;
    left = minutes < 1 ? ", under a minute left" : fmt::format(", about {:.0f} min left", minutes);
  }
  return fmt::format("{} of {}{}: {}", CountOr(progress, "done"), CountOr(progress, "total"), left,
                     StringOr(progress, "activity"));
}

}  // namespace joust::front::web
