#pragma once

#include <mutex>
#include <span>

#include "artifacts/artifacts.h"
#include "base/periodic.h"
#include "deploy/deployer.h"
#include "store/store.h"

namespace joust {

// Keeps workers and artifacts in step with the store. Deploying, restarting, deactivating, tearing
// down and recovering from a crash are all this one loop.
class Reconciler {
 public:
  Reconciler(Store& store, Artifacts& artifacts, Deployer& deployer);

  void Wake() { loop_.Wake(); }

  // An artifact that a submission starts to name under this lock is safe from removal.
  [[nodiscard]] std::unique_lock<std::mutex> HoldArtifacts() {
    return std::unique_lock(collecting_);
  }

 private:
  Result<> ReconcileWorkers();
  Result<> CollectArtifacts();
  void ReportRestart(const WorkerState& worker, std::span<const Submission> submissions);

  Store& store_;
  Artifacts& artifacts_;
  Deployer& deployer_;
  std::mutex collecting_;
  Periodic loop_;
};

}  // namespace joust
