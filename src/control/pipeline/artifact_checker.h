#pragma once

#include <atomic>
#include <functional>
#include <set>
#include <string>

#include "base/periodic.h"
#include "control/deploy/deployer.h"
#include "control/store/store.h"
#include "storage/artifacts/artifacts.h"

namespace joust::control {

// Watches the artifacts of the submissions that serve, and of the arms of queued experiments. For
// one that is missing or damaged it queues a RepairJob, and it has the workers start again that
// have read it or have failed over it. Thread-safe.
class ArtifactChecker {
 public:
  // It runs on a thread of its own, every two seconds and after Wake(), until it is destroyed.
  // `changed` says that there is a worker to start. The three must outlive it.
  ArtifactChecker(Store& store, storage::Artifacts& artifacts, Deployer& deployer,
                  std::function<void()> changed);

  void Wake() { loop_.Wake(); }
  size_t lost() const { return lost_; }  // How many it found missing or damaged the last time.

 private:
  Result<std::vector<Submission>> ListNeeded();
  Result<> Check(const std::stop_token& stop);
  bool ResetWorker(const WorkerSpec& spec, const std::set<std::string>& damaged,
                   const std::set<std::string>& lost);

  Store& store_;
  storage::Artifacts& artifacts_;
  Deployer& deployer_;
  std::function<void()> changed_;
  std::atomic<size_t> lost_ = 0;
  Periodic loop_;
};

// Whether the worker is down because one of its files was missing or damaged when it started.
bool IsDownOverLostArtifact(const WorkerState& worker);

}  // namespace joust::control
