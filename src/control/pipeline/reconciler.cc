#include "control/pipeline/reconciler.h"

#include <algorithm>
#include <set>

#include "control/deploy/plan.h"
#include "control/pipeline/unused_artifacts.h"
#include "wire/adapters.h"

namespace joust::control {

using enum Status;

Reconciler::Reconciler(Store& store, storage::Artifacts& artifacts, Deployer& deployer,
                       Capacity capacity)
    : store_(store),
      artifacts_(artifacts),
      deployer_(deployer),
      capacity_(std::move(capacity)),
      loop_(Seconds(1), [this](const std::stop_token& stop) {
        const Seconds before = ThreadCpuTime();
        LogIfFailed(ReconcileWorkers());
        LogIfFailed(CollectArtifacts());
        // Every submission wakes it, so a flood of them could otherwise keep a processor busy.
        constexpr double kRestPerSecondOfWork = 19;
        SleepFor(std::min(kRestPerSecondOfWork * (ThreadCpuTime() - before), Seconds(2)), stop);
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
  desired = WithRewardWorkers(desired);

  const std::vector<WorkerState> actual = deployer_.Observe();
  const DeploymentPlan plan = PlanDeployment(desired, actual, Now());
  for (const std::string& name : plan.stop) deployer_.Stop(name);
  for (const WorkerSpec& spec : plan.start) deployer_.Start(spec);
  for (const WorkerSpec& spec : plan.restart) {
    ReportRestart(*std::ranges::find(actual, spec.name, &WorkerState::name), allocations);
    deployer_.Start(spec);
  }
  DropAdapters(desired, deployer_.Observe());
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
    if (!std::ranges::contains(WithRewardWorkers(workers), worker.name, &WorkerSpec::name))
      continue;
    if (!says_so_itself(id)) LogIfFailed(store_.AppendLog(id, Level::kWarning, text));
  }
}

// Requests bring a worker its adapters, so only dropping them is left to do.
void Reconciler::DropAdapters(std::span<const WorkerSpec> desired,
                              std::span<const WorkerState> actual) {
  std::map<std::string, std::set<std::string>> before = std::exchange(adapters_, {});
  for (const WorkerSpec& spec : desired) {
    if (!spec.weights.adapter.empty()) adapters_[spec.name].insert(spec.weights.adapter);
  }
  for (const WorkerState& worker : actual) {
    const std::set<std::string>& had = before[worker.name];
    if (worker.phase != WorkerState::Phase::kReady || had.empty()) continue;
    std::set<std::string>& has = adapters_[worker.name];
    if (std::ranges::includes(has, had)) continue;
    const std::vector<std::string> kept(std::from_range, has);
    for (const std::string& url :
         worker.replicas.empty() ? std::vector{worker.endpoint.url} : worker.replicas) {
      // After a failure, the next turn tries again.
      if (!wire::KeepAdapters({url, worker.endpoint.token}, kept))
        has.insert(had.begin(), had.end());
    }
  }
}

Result<> Reconciler::CollectArtifacts() {
  for (const std::string& name : JOUST_TRY(UnusedArtifacts(store_, artifacts_))) {
    JOUST_TRY(RemoveIfUnused(store_, artifacts_, name));
  }
  return {};
}

}  // namespace joust::control
