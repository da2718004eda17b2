// What a trial shows and what it does not, in plain sentences.
#pragma once

#include "control/trial/standings.h"

namespace joust::control {

// `outlook` is that of the standings' estimate, as arena::DescribeOutlook() gives it.
std::string ConclusionOf(const Trial& trial, const Standings& standings, const Json& outlook);

// "1 vote", "1,200 votes".
std::string Counted(size_t count, std::string_view one, std::string_view many = "");

}  // namespace joust::control
