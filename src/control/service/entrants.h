#pragma once

#include "control/pipeline/options.h"
#include "control/store/store.h"

namespace joust::control {

// Whether it may be in anyone's battles, and so may be chosen. A private submission is rated, but
// is never the champion and is never retired.
bool IsEntrant(const Submission& submission, const EvaluationOptions& evaluation);

// Oldest first.
Result<std::vector<Submission>> Entrants(Store& store, const EvaluationOptions& evaluation);

std::vector<std::string> IdsOf(std::span<const Submission> submissions);

}  // namespace joust::control
