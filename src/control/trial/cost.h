// How much work a trial is, before any of it is done.
#pragma once

#include <span>

#include "control/trial/parts.h"

namespace joust::control {

// One verdict for each contender in each conversation, or more if conversations are few.
size_t DefaultMaxVerdicts(size_t contenders, size_t conversations);

// {contenders, conversations, turns, models, replies, tokens, verdicts, hosted_calls, is_large,
// summary}. All are the most that it can take, as stored replies and verdicts are reused.
Json CostOf(const TrialPlan& plan, std::span<const TrialPart> parts);

}  // namespace joust::control
