// A trial's result, as docs/reference/trials.md describes it.
#pragma once

#include "base/log.h"
#include "control/trial/examples.h"
#include "control/trial/parts.h"

namespace joust::control {

// All that is stored of a trial. The texts are read one conversation at a time.
struct TrialRecord {
  Trial trial;
  std::vector<TrialPart> parts;
  std::vector<TrialVerdict> verdicts;
  std::vector<TrialBattle> battles;
  std::vector<std::string> screened;  // What ScreenBattles() said of those.
  std::vector<LogEntry> log;
  ReadAnswered read;
};

// {trial_id, name, owner, state, created, ended}
Json SummaryOf(const Trial& trial);
Result<Json> ReportOn(const TrialRecord& record);

}  // namespace joust::control
