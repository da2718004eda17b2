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

// Why the serving worker must do instead, or nothing if `second` is reserved.
Result<std::string> ReserveSecondWorker(const LatencyProfileStage& stage, SubmissionJob& job,
                                        const WorkerSpec& second) {
  constexpr const char* kNoGpu = "No GPU is known to have room for a second worker";
  if (!second.weights.adapter.empty()) return "An adapter gets no second worker";
  // One that would not get the same GPUs as the first would measure something else.
  const bool needs_gpus =
      second.vllm || !PresentHardware(stage, job).value_or(model::Hardware()).gpu_counts.empty();
  // After an interruption, the second is running already.
  if (needs_gpus && !job.submission.reserved && !stage.deployer.HasGpuRoomFor(second))
    return kNoGpu;

  Capacity capacity = stage.reservations.capacity;
  const bool rotates =
      std::exchange(capacity.rotates, false);  // It is not worth a contender's place.
  const Reservations only_if_free{stage.store, capacity, stage.reservations.on_reserved};
  const auto obstacle = JOUST_TRY(only_if_free.Reserve(job, {job.submission.id, "", {second}}));
  if (!obstacle) return "";
  if (needs_gpus) return kNoGpu;
  if (rotates) return "There is no free room for a second worker";
  // To wait could take for ever, and would hold up the safety score.
  return Fail(Code::kNoSpace, "There is no room for a second worker. {}", *obstacle);
}

// A second worker with a reward model of its own, which live traffic never reaches, or else the
// first.
Result<WorkerSpec> WorkerToMeasure(const LatencyProfileStage& stage, SubmissionJob& job) {
  const Submission& submission = job.submission;
  Submission alone = submission;
  alone.findings.weights.shares_reward = false;
  WorkerSpec second = stage.reservations.capacity.WorkerOf(alone);
  second.name += "-profile-" + Sha256(submission.id).substr(0, 6);
  second.expects_background = true;
  const std::string why_not = JOUST_TRY(ReserveSecondWorker(stage, job, second));
  if (why_not.empty()) {
    job.ShowProgress({"Loading a second worker", 0, 1});
    return second;
  }
  job.Log(why_not +
          ", so the latency profile is taken on the serving one. Live requests go first.");
  job.submission.findings.waiting.clear();  // One that waits may be unloaded.
  JOUST_TRY(job.SaveFindings());
  return SpecFor(submission.findings.weights);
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
  if (const auto obstacle = JOUST_TRY(reservations.Load(job))) return job.Wait("room", *obstacle);
  if (JOUST_TRY(TakeTwinsProfile(*this, job))) return {};

  const ModelClient client(deployer, JOUST_TRY(WorkerToMeasure(*this, job)),
                           timeouts.ForStart(submission.findings));
  const wire::Endpoint worker = JOUST_TRY(client.Prepare([&] { return job.Stopped(); }));
  const PredictCall predict = [&](wire::PredictRequest request, const net::Cancelled& cancelled) {
    return client.Predict(std::move(request), Seconds(0), cancelled);
  };
  LatencyProfile& profile = job.submission.findings.latency;
  profile.target = options.latency_target;
  const LatencyProfiler profiler{.target = WorkerTarget(worker, submission.settings, true, predict),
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
