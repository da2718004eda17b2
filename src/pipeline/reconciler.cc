#include "pipeline/reconciler.h"

#include <algorithm>
#include <set>

#include "deploy/plan.h"

namespace joust {

using enum Status;

Reconciler::Reconciler(Store& store, Artifacts& artifacts, Deployer& deployer)
    : store_(store), artifacts_(artifacts), deployer_(deployer), loop_(Seconds(1), [this](auto&) {
        LogIfFailed(ReconcileWorkers());
        LogIfFailed(CollectArtifacts());
      }) {}

Result<> Reconciler::ReconcileWorkers() {
  std::vector<Submission> submissions =
      JOUST_TRY(store_.ListSubmissions({kPending, kDeployed, kProtected}));
  std::erase_if(submissions, [](const Submission& submission) {
    return submission.status == kPending && submission.stage < Stage::kDeploy;
  });
  std::vector<WorkerSpec> desired;
  desired.reserve(submissions.size());
  for (const Submission& submission : submissions) {
    desired.push_back(SpecFor(submission.findings.weights));
  }

  const std::vector<WorkerState> actual = deployer_.Observe();
  const DeploymentPlan plan = PlanDeployment(desired, actual, Now());
  for (const std::string& name : plan.stop) deployer_.Stop(name);
  for (const WorkerSpec& spec : plan.start) deployer_.Start(spec);
  for (const WorkerSpec& spec : plan.restart) {
    ReportRestart(*std::ranges::find(actual, spec.name, &WorkerState::name), submissions);
    deployer_.Start(spec);
  }
  return {};
}

void Reconciler::ReportRestart(const WorkerState& worker, std::span<const Submission> submissions) {
  const std::string text = "The worker is down, and is being restarted. " + worker.failure.message;
  Log(Level::kWarning, fmt::format("{}: {}", worker.name, text));
  // A submission's log gets one line for each outage, however many tries it takes.
  if (worker.failures > 1) return;
  for (const Submission& submission : submissions) {
    if (SpecFor(submission.findings.weights).name != worker.name) continue;
    // A worker that refuses its model fails a pending submission, which says so itself.
    if (submission.status == kPending && worker.failure.code != Code::kCrashed) continue;
    LogIfFailed(store_.AppendLog(submission.id, Level::kWarning, text));
  }
}

Result<> Reconciler::CollectArtifacts() {
  const std::scoped_lock lock(collecting_);
  std::set<std::string> used;
  for (const Submission& submission :
       JOUST_TRY(store_.ListSubmissions({kPending, kDeployed, kInactive, kProtected}))) {
    used.insert({submission.findings.weights.model, submission.findings.weights.reward});
  }
  for (const std::string& name : JOUST_TRY(artifacts_.List())) {
    if (IsArtifactName(name) && !used.contains(name)) JOUST_TRY(artifacts_.Remove(name));
  }
  return {};
}

}  // namespace joust
