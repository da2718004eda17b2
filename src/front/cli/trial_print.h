// A trial's report and its cost, for a terminal.
#pragma once

#include "base/json.h"

namespace joust::front {

void PrintTrialReport(const Json& report);
void PrintTrialCost(const Json& cost);

}  // namespace joust::front
