// Reads a trial's `settings`, `grid` and `contenders`.
#pragma once

#include <functional>

#include "control/submission/submission.h"
#include "control/trial/trial.h"
#include "wire/settings.h"

namespace joust::control {

// A contender, with what is needed to start it but is not stored in the plan.
struct TrialEntry {
  Contender contender;
  wire::SubmitRequest request;  // Its settings again, with their secrets.
  Findings findings;            // Of the submission whose weights it keeps, if it does.
  // From its file: one for each conversation of the request, in that order, if it has one.
  std::vector<std::optional<std::string>> replies;
};

// Gives the submission with an id, if the caller may use it.
using FindSubmission = std::function<Result<Submission>(const std::string& id)>;

struct TrialField {
  std::vector<TrialEntry> entries;  // The grid's, and then the listed ones. No two share a name.
  std::vector<Factor> factors;
  std::vector<std::string> faults;  // Whole sentences. With any, the rest may be incomplete.
};

// Whether an item of `contenders` takes its model from `settings`.
bool InheritsModel(const Json& listed);

// All three may be null. The model under `settings` is a contender of its own if there is a grid,
// or if no listed contender uses it.
TrialField ReadContenders(const Json& settings, const Json& grid, const Json& listed,
                          const FindSubmission& find);

// For each source, its shortest ending that tells it from the others: "checkpoint-100".
std::map<std::string, std::string> ShortNamesOf(std::span<const std::string> sources);

}  // namespace joust::control
