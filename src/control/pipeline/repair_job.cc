#include "control/pipeline/repair_job.h"

#include <algorithm>

#include "base/log.h"
#include "model/reward_head.h"

namespace joust::control {
namespace {

Result<> Reconvert(const ArtifactBuilder::Tools& tools, SubmissionJob& job,
                   const std::string& name) {
  const model::Settings& settings = job.submission.settings;
  const Findings& findings = job.submission.findings;
  ArtifactBuilder builder(tools, job, "");
  if (name == findings.weights.adapter)
    return builder.Rebuild(findings.model, model::Quantization::kF16, name);
  if (name == findings.weights.model) {
    return builder.Rebuild(
        ConvertedModel(findings),
        model::IsCheckpointName(name) ? model::Quantization::kF16 : settings.quantization, name);
  }
  const std::optional<std::string> trained = model::TrainedName(settings.reward_model);
  if (!trained) return builder.Rebuild(findings.reward, model::kScorerQuantization, name);
  const model::RewardHead head = JOUST_TRY(tools.store.rewards().Get(*trained)).head;
  JOUST_TRY(builder.UseHead(head));
  return builder.Rebuild(JOUST_TRY(builder.Inspect(head.base())), model::kScorerQuantization, name);
}

Result<> ReconvertWhatIsLost(const ArtifactBuilder::Tools& tools, SubmissionJob& job) {
  for (const std::string& name : ArtifactsOf(job.submission.findings.weights)) {
    if (JOUST_TRY(IsStored(tools.artifacts, name, job.stop()))) continue;
    job.Log(fmt::format("Its converted file {} is {}, so it is converted again.", name,
                        tools.artifacts.SizeOf(name) ? "damaged" : "gone"),
            Level::kWarning);
    JOUST_TRY(Reconvert(tools, job, name));
  }
  return {};
}

}  // namespace

Result<> RepairJob::operator()(const Job& job, const std::stop_token& stop) const {
  Store& store = tools.store;
  const Submission submission = JOUST_TRY(store.GetSubmission(job.subject));
  if (!IsServing(submission.status) && submission.status != Status::kInactive) return {};

  // Its progress is the last failure. The log tells of the first try, and then only of what is new.
  const std::string earlier_failure = job.progress.value_or(Progress()).activity;
  const auto save = [&](const Submission&) { return store.jobs().CheckHeld(job.lease); };
  const auto log = [&](Level level, const std::string& text) {
    return earlier_failure.empty() ? store.LogWork(job.lease, submission.id, level, text)
                                   : Result<>();
  };
  SubmissionJob run({save, save, log}, submission, job.lease, stop, private_folders);
  const Result<> outcome = ReconvertWhatIsLost(tools, run);
  JOUST_TRY(run.CheckConcluded(outcome));
  if (outcome) {
    return earlier_failure.empty() ? Result<>()
                                   : store.LogWork(job.lease, submission.id, Level::kInfo,
                                                   "Its converted files are whole again.");
  }

  const Error& error = outcome.error();
  const std::string failure(TraitsOf(error.code).name);
  if (failure != earlier_failure) {
    // The cause of an outage of S3 may name hosts, so only the operator's log has it.
    Log(Level::kError,
        fmt::format("{} cannot be converted again. {}", submission.id, error.message));
    JOUST_TRY(store.LogWork(
        job.lease, submission.id, Level::kError,
        fmt::format("It cannot be converted again for now, and Joust goes on trying. {}{}",
                    storage::IsS3Outage(error) ? "S3 is unavailable."
                                               : run.WithoutPrivateFolders(error.message),
                    submission.findings.used_own_token
                        ? " Your token was not kept, so submit it again with hf_auth_token."
                        : "")));
    JOUST_TRY(store.jobs().SaveProgress(job.lease, Progress{failure, 0, 1}));
  }
  // It waits for as long as it has been failing, so a short outage costs little and a lost repo few
  // requests.
  const Seconds pause = std::clamp<Seconds>(Now() - job.requested, Seconds(2), Seconds(600));
  return Fail({.code = error.code, .retry_after = pause}, "{}", error.message);
}

}  // namespace joust::control
