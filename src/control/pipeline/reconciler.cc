#include "control/pipeline/reconciler.h"

#include <algorithm>
#include <set>

#include "control/deploy/plan.h"

namespace joust::control {

using enum Status;

Reconciler::Reconciler(Store& store, storage::Artifacts& artifacts, Deployer& deployer,
                       Capacity capacity)
    : store_(store),
      artifacts_(artifacts),
      deployer_(deployer),
      capacity_(std::move(capacity)),
      loop_(Seconds(1), [this](auto&) {
        LogIfFailed(ReconcileWorkers());
        LogIfFailed(CollectArtifacts());
      }) {}

std::shared_ptr<const WorkerSpec> Reconciler::HoldWorker(const WorkerSpec& spec) {
  auto handle = std::make_shared<const WorkerSpec>(spec);
  const std::scoped_lock lock(mutex_);
  held_.push_back(handle);
  return handle;
}

std::vector<WorkerSpec> Reconciler::HeldWorkers() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(held_, [](const auto& handle) { return handle.expired(); });
  std::vector<WorkerSpec> specs;
  for (const auto& handle : held_) {
    if (const auto spec = handle.lock()) specs.push_back(*spec);
  }
  return specs;
}

Result<> Reconciler::ReconcileWorkers() {
  // The store is read before the handles, the reverse of a request's order.
  const std::vector<Allocation> allocations = JOUST_TRY(ListAllocations(store_, capacity_));
  std::vector<WorkerSpec> desired = HeldWorkers();
  for (const Allocation& allocation : allocations) desired.append_range(allocation.workers);

  const std::vector<WorkerState> actual = deployer_.Observe();
  const DeploymentPlan plan = PlanDeployment(desired, actual, Now());
  for (const std::string& name : plan.stop) deployer_.Stop(name);
  for (const WorkerSpec& spec : plan.start) deployer_.Start(spec);
  for (const WorkerSpec& spec : plan.restart) {
    ReportRestart(*std::ranges::find(actual, spec.name, &WorkerState::name), allocations);
    deployer_.Start(spec);
  }
  return {};
}

void Reconciler::ReportRestart(const WorkerState& worker, std::span<const Allocation> allocations) {
  const std::string text = "The worker is down, and is being restarted. " + worker.failure.message;
  Log(Level::kWarning, fmt::format("{}: {}", worker.name, text));
  // A submission's log gets one line for each outage, however many tries it takes.
  if (worker.failures > 1) return;
  // A worker that refuses its model fails the stage that waits for it, which says so itself.
  const auto says_so_itself = [&](const std::string& id) {
    const Result<Submission> submission = store_.GetSubmission(id);
    if (!submission)
      return submission.error().code ==
             Code::kNotFound;  // It is a trial's, which has a log of its own.
    return submission->status == kPending && worker.failure.code != Code::kCrashed;
  };
  for (const auto& [id, developer, workers] : allocations) {
    if (!std::ranges::contains(workers, worker.name, &WorkerSpec::name)) continue;
    if (!says_so_itself(id)) LogIfFailed(store_.AppendLog(id, Level::kWarning, text));
  }
}

// A stage names an artifact in the store before it looks for it. So on any server, it either keeps
// the artifact from this or finds it gone.
Result<> Reconciler::CollectArtifacts() {
  const std::vector<std::string> stored = JOUST_TRY(artifacts_.List());
  const std::set<std::string> used = JOUST_TRY(store_.ArtifactsInUse());
  for (const std::string& name : stored) {
    if (!model::IsArtifactName(name) || used.contains(name)) continue;
    JOUST_TRY(store_.WithArtifactLock([&]() -> Result<> {
      if (JOUST_TRY(store_.ArtifactsInUse()).contains(name)) return {};
      return artifacts_.Remove(name);
    }));
  }
  return {};
}

}  // namespace joust::control
