// What the pipeline learns about a submission, as JSON for the store and for jobs.
#pragma once

#include "base/json.h"
#include "domain/submission.h"

namespace joust {

Json ToJson(const ModelFacts& facts);
Json ToJson(const Findings& findings);
Json ToJson(const Progress& progress);

// These read what ToJson() wrote.
ModelFacts ModelFactsFrom(const Json& json);
Findings FindingsFrom(const Json& json);
Progress ProgressFrom(const Json& json);

}  // namespace joust
