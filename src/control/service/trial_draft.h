// Turns a request into a trial that is ready to be stored.
#pragma once

#include "control/pipeline/options.h"
#include "control/store/store.h"
#include "control/submission/principal.h"
#include "control/trial/request.h"

namespace joust::control {

struct TrialDraft {
  Trial trial;
  std::vector<TrialPart> parts;
  std::vector<TrialConversation> conversations;
  std::vector<TrialMessage> given_replies;  // Those from files.
  std::vector<LogEntry> log;
};

// It only reads, and contacts no other host. It fails with all faults, as CheckNoFaults() does.
Result<TrialDraft> DraftTrial(Store& store, const EvaluationOptions& evaluation,
                              const RuntimePolicy& runtimes, const Principal& caller,
                              TrialRequest request);

}  // namespace joust::control
