// A trial's report as a person reads it. The console, the HTML file and the terminal all show this.
#pragma once

#include <string>

#include "base/json.h"

namespace joust::front::web {

// {title, facts, rankings, factors, checks, tags, examples, failures}, with each figure as text. An
// estimate is {value, range, bar}, and a bar is {low, at, high, mean} in percent of a plot's width.
Json TrialView(const Json& report);

// One page that needs no other file, no network and no script.
std::string TrialReportFile(const Json& report);

std::string DescribeProgress(const Json& progress);  // "12 of 50, about 3 min left: Judging"

}  // namespace joust::front::web
