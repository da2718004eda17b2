// A trial's work is split by model, so that one model is loaded at a time. It goes in phases: the
// contenders reply, the simulated user answers, they reply again, and at last the guard and the
// judge read the result. The parts of one phase are jobs, which any servers may run side by side.
#pragma once

#include <span>

#include "control/submission/submission.h"
#include "control/trial/trial.h"

namespace joust::control {

// In place of a repo: the first of the default models that can be had.
inline constexpr std::string_view kDefaultModel = "default";

enum class PartRole : uint8_t { kWriter, kUser, kGuard, kJudge };
inline constexpr Names<PartRole, 4> kPartRoleNames{{"writer", "user", "guard", "judge"}};

// How far a part has come in its present phase, in replies or verdicts.
struct PartProgress {
  size_t done = 0;
  size_t total = 0;
  size_t computed = 0;  // Of `done`, those that were not reused,
  Seconds spent{0};     // and the time that they took.

  void VisitFields(this auto& self, auto&& visit) {
    visit({"done"}, self.done);
    visit({"total"}, self.total);
    visit({"computed"}, self.computed);
    visit({"seconds"}, self.spent);
  }
};

struct TrialPart {
  std::string trial_id;
  size_t number = 0;
  PartRole role = PartRole::kWriter;
  size_t phase = 0;  // That in which it runs next. For a writer or the user, it is also the turn.
  bool done = false;
  // Its model, in the form that the pipeline's stages work on. It is in no list of submissions.
  Submission model;
  std::string server;  // The one that runs `model.reserved`, unless servers share their workers.
  PartProgress progress;
  std::string failure;                                   // Why it gave up, if it did.
  std::map<std::string, std::string> failed_contenders;  // The same for some of them, by name.

  std::string JobSubject() const { return fmt::format("{}/{}/{}", trial_id, number, phase); }

  void VisitFields(this auto& self, auto&& visit) {  // What changes, but for the settings.
    visit({.key = "role", .choices = kPartRoleNames.names}, self.role);
    visit({"phase"}, self.phase);
    visit({"findings"}, self.model.findings);
    visit({"reserved"}, self.model.reserved);
    visit({"activity"}, self.model.progress);
    visit({"server"}, self.server);
    visit({"progress"}, self.progress);
    visit({"failure"}, self.failure);
    visit({"failed_contenders"}, self.failed_contenders);
  }
};

size_t FirstPhase(PartRole role, size_t turns);
// Moves a part that has done its phase's work on to its next, or marks it as done.
void Advance(TrialPart& part, size_t turns);
// The parts of the earliest phase that is not done.
std::vector<const TrialPart*> DueParts(std::span<const TrialPart> parts);

const TrialPart* FindPart(std::span<const TrialPart> parts, PartRole role);  // Or null.
// Why a contender has been given up, or "".
std::string FailureOf(const Contender& contender, std::span<const TrialPart> parts);

// {activity, done, total, seconds_left} of the present phase, or null if all is done. The time is
// null until a rate has been measured.
Json ProgressOf(const TrialPlan& plan, std::span<const TrialPart> parts);

}  // namespace joust::control
