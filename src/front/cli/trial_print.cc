#include "front/cli/trial_print.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "front/cli/terminal.h"
#include "front/web/trial_view.h"

namespace joust::front {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

void PrintHeading(std::string_view heading) {
  PrintLine("");
  PrintLine(heading);
}

// "  ---o--|     ": an interval with its estimate, and the mark of the mean.
std::string PlotOf(const Json& estimate) {
  constexpr size_t kCells = 25;
  const Json& bar = Member(estimate, "bar");
  std::string plot(kCells, ' ');
  if (bar.is_null()) return plot;
  const auto cell = [&](std::string_view key) {
    return static_cast<size_t>(std::lround(NumberOr(bar, key) / 100 * (kCells - 1)));
  };
  for (size_t i = cell("low"); i <= cell("high"); ++i) plot[i] = '-';
  plot[cell("mean")] = '|';
  plot[cell("at")] = 'o';
  return plot;
}

void AddEstimateCells(const Json& estimate, std::vector<std::string>& row) {
  row.insert(row.end(),
             {StringOr(estimate, "value"), StringOr(estimate, "range"), PlotOf(estimate)});
}

void PrintRanking(const Json& ranking) {
  PrintHeading(StringOr(ranking, "title"));
  TextRows rows{{"Contender", "Rating", "95% interval", "", StringOr(ranking, "ballots")}};
  for (const Json& each : ranking["rows"]) {
    rows.push_back({StringOr(each, "name") + (BoolOr(each, "is_baseline") ? " (baseline)" : "")});
    AddEstimateCells(each["rating"], rows.back());
    rows.back().push_back(StringOr(each, "count"));
  }
  PrintTable(rows);
}

void PrintFactors(const Json& view) {
  if (view["factors"].empty()) return;
  PrintHeading("What each setting is worth, in points against the grid's mean");
  TextRows rows{{"Setting", "Effect", "95% interval", "", "Flawed"}};
  for (const Json& factor : view["factors"]) {
    rows.push_back({StringOr(factor, "path")});
    for (const Json& level : factor["levels"]) {
      rows.push_back({"  " + StringOr(level, "level")});
      AddEstimateCells(level["effect"], rows.back());
      rows.back().push_back(StringOr(level, "flawed"));
    }
  }
  PrintTable(rows);
}

void PrintViewTable(std::string_view heading, const Json& table) {
  if (table["rows"].empty()) return;
  PrintHeading(heading);
  auto rows = table["rows"].get<TextRows>();
  rows.insert(rows.begin(), table["columns"].get<std::vector<std::string>>());
  PrintTable(rows);
}

void PrintExample(std::string_view heading, const Json& examples) {
  constexpr size_t kBytesShown = 300;
  if (examples.empty()) return;
  const Json& example = examples.front();
  const auto print_last = [&](std::string_view label, const Json& messages) {
    const std::string text = messages.empty() ? "" : StringOr(messages.back(), "text");
    PrintLine(fmt::format("  {}: {}", label, Excerpt(text, kBytesShown)));
  };
  PrintHeading(fmt::format("{} ({})", heading, StringOr(example, "origin")));
  print_last("Message", example["messages"]);
  for (const Json& answer : example["answers"]) {
    print_last(StringOr(answer, "contender"), answer["messages"]);
  }
}

void PrintSentences(std::string_view heading, const Json& sentences) {
  if (!sentences.empty()) PrintHeading(heading);
  for (const Json& each : sentences) PrintLine("  " + each.get<std::string>());
}

}  // namespace

void PrintTrialReport(const Json& report) {
  const Json view = web::TrialView(report);
  PrintLine(fmt::format("{} ({})", StringOr(view, "title"), StringOr(report, "trial_id")));
  for (const Json& fact : view["facts"]) {
    PrintLine(fmt::format("  {}: {}", StringOr(fact, "label"), StringOr(fact, "text")));
  }
  for (const Json& ranking : view["rankings"]) PrintRanking(ranking);
  PrintFactors(view);
  PrintViewTable("Checks", view["checks"]);
  PrintViewTable("By tag", view["tags"]);
  if (!view["examples"].empty()) {
    PrintExample("The leader's clearest win", view["examples"][0]["wins"]);
    PrintExample("The leader's clearest loss", view["examples"][0]["losses"]);
  }
  PrintSentences("Failed", view["failures"]);
  PrintSentences("Warnings", report["warnings"]);
  if (!report["rules"].empty()) PrintHeading("Rules");
  for (const Json& rule : report["rules"]) {
    PrintLine(fmt::format("  {} {}. {}", StringOr(rule, "rule"),
                          BoolOr(rule, "passed") ? "holds" : "FAILS", StringOr(rule, "reason")));
  }
  PrintHeading(StringOr(report, "conclusion"));
}

void PrintTrialCost(const Json& cost) {
  PrintLine(StringOr(cost, "summary"));
  PrintSentences("Contenders", cost["names"]);
  PrintSentences("Warnings", cost["warnings"]);
}

}  // namespace joust::front
