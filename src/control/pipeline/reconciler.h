#pragma once

#include <mutex>
#include <span>

#include <map>
#include <set>
#include "base/periodic.h"
#include "control/deploy/deployer.h"
#include "control/pipeline/allocations.h"
#include "storage/artifacts/artifacts.h"

namespace joust::control {

// Keeps workers and artifacts in step with the store. Deploying, restarting, deactivating, tearing
// down and recovering from a crash are all this one loop.
class Reconciler {
 public:
  // It runs on a thread of its own, each second and after Wake(), until it is destroyed. All three
  // must outlive it. Thread-safe.
  Reconciler(Store& store, storage::Artifacts& artifacts, Deployer& deployer,
             Capacity capacity = {});

  void Wake() { loop_.Wake(); }

  // The worker is not stopped while the handle lives. Take it first and check the submission's
  // status second, and a request that found it serving can finish.
  [[nodiscard]] std::shared_ptr<const WorkerSpec> HoldWorker(const WorkerSpec& spec);

 private:
  std::vector<WorkerSpec> HeldWorkers();
  Result<> ReconcileWorkers();
  void DropAdapters(std::span<const WorkerSpec> desired, std::span<const WorkerState> actual);
  Result<> CollectArtifacts();
  void ReportRestart(const WorkerState& worker, std::span<const Allocation> allocations);

  Store& store_;
  storage::Artifacts& artifacts_;
  Deployer& deployer_;
  Capacity capacity_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<const WorkerSpec>> held_;
  std::map<std::string, std::set<std::string>> adapters_;  // Those that each worker may have.
  Periodic loop_;
};

}  // namespace joust::control
