#include "control/pipeline/pipeline.h"

#include <utility>

#include "base/text.h"

namespace joust::control {
namespace {

std::string Spoken(Stage stage) { return ReplaceAll(kStageNames[stage], "_", " "); }

Stage Following(Stage stage) { return static_cast<Stage>(std::to_underlying(stage) + 1); }

std::string DescribeFailure(Stage stage, const Error& error) {
  return fmt::format("The {} stage failed. {}", Spoken(stage), error.message);
}

// Their times are those of an earlier deployment.
void ForgetUnfinishedStages(SubmissionJob& job) {
  std::erase_if(job.submission.findings.stage_times, [&](const auto& entry) {
    return entry.first >= job.submission.stage && !IsEvaluation(entry.first);
  });
  LogIfFailed(job.Save());
}

}  // namespace

Result<> Pipeline::Deploy(const Job& job, const std::stop_token& stop) const {
  SubmissionJob run = JOUST_TRY(Resume(job, stop));
  const Result<> outcome = RunDeploymentStages(run);
  JOUST_TRY(run.CheckConcluded(outcome));

  const Submission& submission = run.submission;
  StatusChange change{.id = submission.id, .from = Status::kPending, .lease = job.lease};
  std::string cause = "Every stage has passed.";
  if (outcome) {
    change.to = Status::kDeployed;
    change.stage = evaluation_.NextStage(submission);
  } else {
    // A model that has served before keeps its files and can be tried again.
    if (submission.findings.was_deployed) ForgetUnfinishedStages(run);
    change.to = submission.findings.was_deployed ? Status::kInactive : Status::kFailed;
    cause = DescribeFailure(submission.stage, outcome.error());
  }
  change.cause = run.WithoutPrivateFolders(cause);
  JOUST_TRY(store_.ChangeStatus(change));
  Log(Level::kInfo, fmt::format("{} is {}. {}", change.id, kStatusNames[change.to], cause));
  return {};
}

Result<> Pipeline::Evaluate(const Job& job, const std::stop_token& stop) const {
  SubmissionJob run = JOUST_TRY(Resume(job, stop));
  Submission& submission = run.submission;
  submission.stage = evaluation_.NextStage(submission, submission.stage);
  while (submission.stage != Stage::kDone) {
    const Result<> outcome = RunStage(run);
    JOUST_TRY(run.CheckConcluded(outcome));
    if (!outcome) {
      run.Log(DescribeFailure(submission.stage, outcome.error()) + " `joust evaluate` tries again.",
              Level::kWarning);
    }
    submission.reserved.reset();
    submission.findings.waiting.clear();
    submission.stage = evaluation_.NextStage(submission, Following(submission.stage));
  }
  submission.reserved.reset();
  submission.progress.reset();
  return run.Save();
}

Result<SubmissionJob> Pipeline::Resume(const Job& job, const std::stop_token& stop) const {
  SubmissionJob run(store_, JOUST_TRY(store_.GetSubmission(job.subject)), job.lease, stop,
                    private_folders_);
  // The submission may have changed since the claim, and then is no longer this job's to run.
  JOUST_TRY(store_.jobs().CheckHeld(job.lease));
  if (job.progress && run.submission.findings.waiting.empty()) {
    run.Log(fmt::format("The {} stage was interrupted, and {}.", Spoken(run.submission.stage),
                        job.kind == JobKind::kDeployment ? "starts again" : "goes on"));
  }
  return run;
}

Result<> Pipeline::RunStage(SubmissionJob& job) const {
  Submission& submission = job.submission;
  const Stage stage = submission.stage;
  if (submission.findings.waiting.empty()) {
    submission.progress = Progress{"Starting the " + Spoken(stage) + " stage", 0, 1};
    JOUST_TRY(job.Save());
  }
  const Stopwatch stopwatch;
  Result<> outcome = stages_.at(stage)(job);
  if (!outcome) {
    return storage::IsS3Outage(outcome.error()) ? job.WaitForS3(outcome.error()) : outcome;
  }
  submission.findings.waiting.clear();
  const Seconds time = submission.findings.stage_times[stage] = stopwatch.Elapsed();
  job.Log(fmt::format("The {} stage took {:.2f} s.", Spoken(stage), time.count()));
  return {};
}

Result<> Pipeline::RunDeploymentStages(SubmissionJob& job) const {
  Submission& submission = job.submission;
  while (true) {
    // A blend's members have been converted and checked already.
    const bool needless =
        submission.settings.is_blend() &&
        (submission.stage == Stage::kConvert || submission.stage == Stage::kStressCheck);
    if (!needless) JOUST_TRY(RunStage(job));
    if (submission.stage == Stage::kStressCheck) break;
    submission.stage = Following(submission.stage);
  }
  submission.findings.was_deployed = true;
  return job.Save();
}

}  // namespace joust::control
