#include "control/pipeline/allocations.h"
#include "control/pipeline/artifact_checker.h"
#include "control/pipeline/stages.h"

namespace joust::control {
namespace {

// Else every later submission of these weights would find the same file, and fail the same way.
Result<> DiscardIfDamaged(const DeployStage& stage, const SubmissionJob& job,
                          const Error& failure) {
  const Weights& weights = job.submission.findings.weights;
  for (const std::string& name : ArtifactsOf(weights)) {
    if (failure.subject != name) continue;
    JOUST_TRY(stage.artifacts.Remove(name));
    if (name == weights.adapter)
      return Fail(Code::kCorrupt, "{} Its converted file has been removed.", failure.message);
    const model::ModelFacts& model = job.submission.findings.model;
    if (name == weights.model && !model.file.empty()) {
      return Fail(Code::kCorrupt, "{} could not be loaded. {} Or give the model's safetensors.",
                  model.file, failure.message);
    }
    return Fail(
        Code::kCorrupt,
        "The converted file {} could not be loaded, and has been removed. {} to convert it anew.",
        name, job.submission.findings.was_deployed ? "Redeploy" : "Submit the model again");
  }
  return {};
}

// An adapter's failure is its caller's, and the worker's own is in its state.
Result<> DiscardWhatIsDamaged(const DeployStage& stage, const SubmissionJob& job,
                              const Error& failure) {
  const WorkerSpec own = SpecFor(job.submission.findings.weights);
  for (const WorkerSpec& spec : WithRewardWorkers({&own, 1})) {
    const std::optional<WorkerState> worker = stage.deployer.Find(spec.name);
    if (worker && worker->failure.code == Code::kCorrupt)
      JOUST_TRY(DiscardIfDamaged(stage, job, worker->failure));
  }
  return DiscardIfDamaged(stage, job, failure);
}

}  // namespace

Result<> DeployStage::operator()(SubmissionJob& job) const {
  job.ShowProgress({"Loading the model", 0, 1});
  const WorkerSpec own = SpecFor(job.submission.findings.weights);
  // Its files are there by now, so such a failure is out of date. The reconciler starts it anew.
  for (const WorkerSpec& spec : WithRewardWorkers({&own, 1})) {
    if (IsDownOverLostArtifact(deployer.Find(spec.name).value_or(WorkerState())))
      deployer.Stop(spec.name);
  }
  for (const Submission& member : JOUST_TRY(MembersOf(store, job.submission))) {
    const Result<wire::Endpoint> worker =
        ClientOf(deployer, timeouts, member).Prepare([&] { return job.Stopped(); });
    if (worker) continue;
    if (member.id == job.submission.id) JOUST_TRY(DiscardWhatIsDamaged(*this, job, worker.error()));
    return std::unexpected(worker.error());
  }
  job.Log("The worker has loaded the model.");
  for (const WorkerSpec& spec : WithRewardWorkers({&own, 1})) {
    for (const std::string& note : deployer.Find(spec.name).value_or(WorkerState()).notes)
      job.Log(note);
  }
  return {};
}

}  // namespace joust::control
