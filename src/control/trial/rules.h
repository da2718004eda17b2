// The rules under `require`, which the best contender's figures must meet.
#pragma once

#include <optional>
#include <string>

#include "base/json.h"

namespace joust::control {

// FIGURE OPERATOR LIMIT. The limit is a number, a percentage, or the baseline's own figure, which
// may be scaled or shifted: "empty_rate<2%", "mean_length<=baseline*1.2", "rating>baseline-10".
struct Rule {
  std::string figure;
  std::string comparison;
  std::optional<double> times_baseline;
  double plus = 0;

  bool needs_baseline() const { return times_baseline || figure.contains("baseline"); }
  bool needs_judge() const;
};

// Its errors are the rest of a sentence that starts with the rule.
Result<Rule> ParseRule(std::string_view text);

// {rule, passed, value, limit, reason}. A rule fails if a figure that it needs is null. Both
// arguments are a contender's figures as the report has them, or null.
Json ApplyRule(const std::string& text, const Json& best, const Json& baseline);

}  // namespace joust::control
