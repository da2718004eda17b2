#include "control/trial/rules.h"

#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "control/trial/figures.h"
#include "wire/nullable.h"
#include "wire/spelling.h"

namespace joust::control {
namespace {

constexpr std::array<std::string_view, 4> kJudgedFigures{
    "rating", "win_rate", "win_rate_vs_baseline", "win_rate_vs_baseline_low"};

std::vector<std::string> NamesOfFigures() {
  std::vector<std::string> names(kJudgedFigures.begin(), kJudgedFigures.end());
  const Json figures = ContenderFigures().ToJson();
  for (const auto& [name, value] : figures.items()) names.push_back(name);
  return names;
}

std::optional<double> ParseLimitNumber(std::string_view text) {
  const bool percent = text.ends_with('%');
  if (percent) text.remove_suffix(1);
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<double> number = ParseNumber<double>(text);
  if (!number || !std::isfinite(*number)) return std::nullopt;
  return *number / (percent ? 100 : 1);
}

bool ReadLimit(std::string_view text, Rule& rule) {
  constexpr std::string_view kBaseline = "baseline";
  if (const size_t star = text.find('*'); star != std::string_view::npos) {
    const std::string_view left = text.substr(0, star);
    const std::string_view right = text.substr(star + 1);
    if (left != kBaseline && right != kBaseline) return false;
    rule.times_baseline = ParseLimitNumber(left == kBaseline ? right : left);
    return rule.times_baseline.has_value();
  }
  if (text.starts_with(kBaseline)) {
    rule.times_baseline = 1;
    text.remove_prefix(kBaseline.size());
    if (text.empty()) return true;
    if (!text.starts_with('+') && !text.starts_with('-')) return false;
  }
  const std::optional<double> number = ParseLimitNumber(text);
  // A rate moves by percentage points. Any other figure moves by a share of the baseline's.
  if (rule.times_baseline && text.ends_with('%') && !rule.figure.contains("_rate")) {
    rule.times_baseline = 1 + number.value_or(0);
  } else {
    rule.plus = number.value_or(0);
  }
  return number.has_value();
}

bool RuleHolds(double value, std::string_view comparison, double limit) {
  if (value == limit) return comparison.contains('=');
  return comparison.starts_with(value < limit ? '<' : '>');
}

std::optional<double> FigureOf(const Json& figures, const std::string& name) {
  const Json& value = Member(figures, name);
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

}  // namespace

bool Rule::needs_judge() const { return std::ranges::contains(kJudgedFigures, figure); }

Result<Rule> ParseRule(std::string_view text) {
  std::string plain = ReplaceAll(ReplaceAll(AsciiLower(text), "≤", "<="), "≥", ">=");
  std::erase_if(plain, [](char c) { return kWhitespace.contains(c); });
  const size_t start = std::min(plain.find_first_of("<>="), plain.size());
  const size_t end = std::min(plain.find_first_not_of("<>=", start), plain.size());
  Rule rule{plain.substr(0, start), plain.substr(start, end - start)};
  constexpr std::array<std::string_view, 6> kComparisons{"<", "<=", ">", ">=", "=", "=="};
  if (!std::ranges::contains(kComparisons, rule.comparison)) {
    return Fail(Code::kInvalid, "has none of <, <=, >, >= and ==. Write it as empty_rate<0.02.");
  }
  if (const std::vector<std::string> names = NamesOfFigures();
      !std::ranges::contains(names, rule.figure)) {
    const std::vector<std::string> near = wire::Resembling(rule.figure, names);
    if (!near.empty()) {
      return Fail(Code::kInvalid, "names no figure; did you mean {}?", fmt::join(near, " or "));
    }
    return Fail(Code::kInvalid, "names no figure. Choose among {}.", fmt::join(names, ", "));
  }
  if (ReadLimit(std::string_view(plain).substr(end), rule)) return rule;
  return Fail(Code::kInvalid,
              "has no limit that can be read. Write one such as 0.02, 2%, baseline, baseline*1.2 "
              "or baseline+0.01.");
}

Json ApplyRule(const std::string& text, const Json& best, const Json& baseline) {
  const Rule rule = ParseRule(text).value_or(Rule());
  const std::optional<double> value = FigureOf(best, rule.figure);
  std::optional<double> limit = rule.plus;
  if (const std::optional<double> times = rule.times_baseline) {
    limit = FigureOf(baseline, rule.figure).transform([&](double own) {
      return *times * own + rule.plus;
    });
  }
  Json result{{"rule", text},
              {"passed", value && limit && RuleHolds(*value, rule.comparison, *limit)},
              {"value", wire::OrNull(value)},
              {"limit", wire::OrNull(limit)}};
  if (value && limit) {
    result["reason"] =
        fmt::format("{} is {:.4g}, and the limit is {:.4g}.", rule.figure, *value, *limit);
  } else {
    result["reason"] = fmt::format("{} was not measured for the {}.", rule.figure,
                                   value ? "baseline" : "best contender");
  }
  return result;
}

}  // namespace joust::control
