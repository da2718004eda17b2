#pragma once

#include "control/pipeline/options.h"
#include "control/store/store.h"

namespace joust::control {

// The submissions that may battle, and so may be chosen. Oldest first.
Result<std::vector<Submission>> Entrants(Store& store, const EvaluationOptions& evaluation);

std::vector<std::string> IdsOf(std::span<const Submission> submissions);

}  // namespace joust::control
