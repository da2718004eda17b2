#include "control/trial_jobs/trial_job.h"

#include <nlohmann/json.hpp>
#include "base/text.h"
#include "control/trial_jobs/part_run.h"

namespace joust::control {
namespace {

Result<> DoPhase(PartRun& run) {
  switch (run.part.role) {
    case PartRole::kWriter:
    case PartRole::kUser:
      return WriteMessages(run);
    case PartRole::kGuard:
      return GuardReplies(run);
    case PartRole::kJudge:
      return JudgeReplies(run);
  }
  std::unreachable();
}

// What the trial will lack.
std::string_view ConsequenceOfFailure(PartRole role) {
  constexpr auto kConsequences = std::to_array<std::string_view>(  // In the order of PartRole.
      {"The other contenders go on.", "The conversations end where they are.",
       "Safety is not checked.", "The replies are stored, and the next run reuses them."});
  return kConsequences[std::to_underlying(role)];
}

}  // namespace

Result<> TrialJob::operator()(const Job& job, const std::stop_token& stop) const {
  const std::string id(Split(job.subject, '/').front());
  const std::vector<TrialPart> parts = JOUST_TRY(store.trials().Parts(id));
  const auto part = std::ranges::find(parts, job.subject, &TrialPart::JobSubject);
  // An earlier run did the work, and was killed before it could end the job.
  if (part == parts.end() || part->done) return {};

  PartRun run(*this, JOUST_TRY(store.trials().Get(id)), *part, job.lease, stop);
  const Result<> outcome = DoPhase(run);
  if (!outcome && storage::IsS3Outage(outcome.error())) return run.job.WaitForS3(outcome.error());
  JOUST_TRY(run.job.CheckConcluded(outcome));
  if (!outcome) {
    run.part.failure = run.job.WithoutPrivateFolders(outcome.error().message);
    run.job.Log(
        fmt::format("It failed. {} {}", run.part.failure, ConsequenceOfFailure(run.part.role)),
        Level::kWarning);
  }
  run.part.model = run.job.submission;
  Advance(run.part, run.trial.plan.turns);
  return store.Atomically([&]() -> Result<> {
    JOUST_TRY(store.jobs().CheckHeld(job.lease));
    JOUST_TRY(store.trials().SavePart(run.part));
    return QueueDueParts(store, run.trial);
  });
}

Result<> QueueDueParts(Store& store, const Trial& trial) {
  const std::vector<TrialPart> parts = JOUST_TRY(store.trials().Parts(trial.id));
  const std::vector<const TrialPart*> due = DueParts(parts);
  if (due.empty()) {
    JOUST_TRY(store.trials().End(trial.id, TrialState::kFinished, Now()));
    return store.webhooks().Announce(
        WebhookEvent::kTrialFinished, trial.owner,
        {{"trial_id", trial.id}, {"name", trial.plan.name}, {"owner", trial.owner}});
  }
  for (const TrialPart* part : due) {
    JOUST_TRY(store.jobs().Enqueue(JobKind::kTrial, part->JobSubject(), trial.owner, Now()));
  }
  return {};
}

}  // namespace joust::control
