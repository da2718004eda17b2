#include "base/hash.h"
#include "control/evaluation/latency_profiler.h"
#include "control/pipeline/shared_evaluation.h"
#include "control/pipeline/stages.h"

namespace joust::control {
namespace {

void LogConclusions(const SubmissionJob& job) {
  for (const std::string& sentence : Conclusions(job.submission.findings.latency))
    job.Log(sentence);
}

Result<wire::Endpoint> ServingWorker(const LatencyProfileStage& stage, const SubmissionJob& job) {
  return AwaitWorker(stage.deployer, stage.timeouts, job,
                     SpecFor(job.submission.findings.weights).name);
}

// What a profile taken now would record. Nothing if the submission's worker does not say.
std::optional<model::Hardware> PresentHardware(const LatencyProfileStage& stage,
                                               const SubmissionJob& job) {
  const Result<wire::Machine> machine = ServingWorker(stage, job).and_then(wire::AskMachine);
  if (!machine) return std::nullopt;
  return machine->has_upstream ? model::Hardware() : machine->hardware;
}

// A second worker, which live traffic never reaches. But one that would not get the same GPUs as
// the first would measure something else, so then it is the first.
Result<wire::Endpoint> WorkerToMeasure(const LatencyProfileStage& stage, SubmissionJob& job) {
  const Submission& submission = job.submission;
  WorkerSpec second = stage.reservations.capacity.WorkerOf(submission);
  second.name += "-profile-" + Sha256(submission.id).substr(0, 6);
  const bool needs_gpus =
      second.vllm || !PresentHardware(stage, job).value_or(model::Hardware()).gpu_counts.empty();
  // After an interruption, the second is running already.
  if (!needs_gpus || submission.reserved || stage.deployer.HasGpuRoomFor(second)) {
    const auto obstacle = JOUST_TRY(stage.reservations.Reserve(job, {submission.id, "", {second}}));
    if (!obstacle) {
      job.ShowProgress({"Loading a second worker", 0, 1});
      return AwaitWorker(stage.deployer, stage.timeouts, job, second.name);
    }
    // To wait could take for ever, and would hold up the safety score.
    if (!needs_gpus)
      return Fail(Code::kNoSpace, "There is no room for a second worker. {}", *obstacle);
  }
  job.Log(
      "No GPU is known to have room for a second worker, so the latency profile is taken on the "
      "serving one. Live requests go first.");
  return ServingWorker(stage, job);
}

// Returns whether another submission has the profile that this one would get.
Result<bool> TakeTwinsProfile(const LatencyProfileStage& stage, SubmissionJob& job) {
  const auto fits = [&](const Findings& findings) {
    const LatencyProfile& profile = findings.latency;
    const bool whole = !NextLevel(profile) || profile.spent >= stage.options.profile_time;
    return profile.finished && whole && profile.target == stage.options.latency_target &&
           profile.hardware == PresentHardware(stage, job);
  };
  const std::optional<Submission> twin = JOUST_TRY(FindEvaluatedTwin(stage.store, job, fits));
  if (!twin) return false;
  job.submission.findings.latency = twin->findings.latency;
  job.Log(fmt::format(
      "It shares the latency profile of {}, which has the same weights and settings.", twin->id));
  LogConclusions(job);
  return true;
}

}  // namespace

Result<> LatencyProfileStage::operator()(SubmissionJob& job) const {
  const Submission& submission = job.submission;
  if (JOUST_TRY(TakeTwinsProfile(*this, job))) return {};

  const wire::Endpoint worker = JOUST_TRY(WorkerToMeasure(*this, job));
  LatencyProfile& profile = job.submission.findings.latency;
  profile.target = options.latency_target;
  const LatencyProfiler profiler{.target = WorkerTarget(worker, submission.settings, true),
                                 .budget = options.profile_time,
                                 .stop = job.stop(),
                                 .before_level = [&](size_t clients) {
                                   job.submission.progress =
                                       ProgressOf(clients, profile.spent, options.profile_time);
                                   return job.SaveFindings();
                                 }};
  if (const auto cut_short = JOUST_TRY(profiler.Run(profile))) {
    job.Log("The latency profile ended early. " + *cut_short, Level::kWarning);
  }
  LogConclusions(job);
  return {};
}

}  // namespace joust::control
