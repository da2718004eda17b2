// People's votes in a trial, in the forms that the statistics take.
#pragma once

#include "arena/strengths.h"
#include "control/submission/enforcement.h"
#include "control/trial/trial.h"

namespace joust::control {

// Its models are the contenders, and it has an entry for each battle, in their order.
arena::VoteLog LogOf(const TrialPlan& plan, std::span<const TrialBattle> battles);

// Of the votes that count. People's liking for length is a real one, so it is not controlled for.
std::vector<arena::Outcome> OutcomesOf(const arena::VoteLog& log);

// Marks the battles of the voters that screening flags as excluded, unless it is a dry run. Returns
// a warning for each voter.
std::vector<std::string> ScreenBattles(const TrialPlan& plan, std::span<TrialBattle> battles,
                                       Enforcement mode);

}  // namespace joust::control
