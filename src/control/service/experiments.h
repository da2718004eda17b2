#pragma once

#include <functional>
#include <map>
#include <set>

#include "control/deploy/capacity.h"
#include "control/service/storage_quota.h"
#include "control/store/store.h"
#include "storage/artifacts/artifacts.h"

namespace joust::control {

// kForbidden if the experiment has a private arm that the caller may not see.
Result<> CheckMaySeeArms(Store& store, const Principal& caller, const Experiment& experiment);

// The queue of A/B tests. An experiment and the statuses of its arms change together or not at
// all. `changed` says that there is something new to act on. Thread-safe.
class Experiments {
 public:
  Experiments(Store& store, storage::Artifacts& artifacts, const Capacity& capacity, size_t slots,
              StorageQuota& quota, std::function<void()> changed)
      : store_(store),
        artifacts_(artifacts),
        capacity_(capacity),
        slots_(slots),
        quota_(quota),
        changed_(std::move(changed)) {}

  // Queues it, and starts it at once if it can. The caller must own its arms.
  Result<Experiment> Create(const Principal& caller, Experiment experiment);

  // These are for the experiment's owner, and for admins.
  Result<Experiment> Get(const Principal& caller, const std::string& name);
  Result<std::vector<Experiment>> List(const Principal& caller);
  Result<Experiment> Stop(const Principal& caller, const std::string& name);

  // These are for applications, which may use any experiment whose arms they may see.
  Result<Experiment> GetVisible(const Principal& caller, const std::string& name);
  Result<std::vector<Experiment>> ListRunning(const Principal& caller);
  // False if the event was known already. It is taken after the experiment's end too.
  Result<bool> AddMetricEvent(const Principal& caller, const std::string& name, MetricEvent event);

  Result<ExperimentReport> Report(const Experiment& experiment);

  // Ends those whose time is up, and starts those that can start. Owners take turns, each with
  // their oldest. It asks S3 about files, so do not call it within a transaction.
  Result<> Advance(Time now);

 private:
  // By the name of a queued experiment, its arms that have lost a converted file.
  using LostFiles = std::map<std::string, std::set<std::string>>;

  Result<> CheckArm(const Principal& caller, const std::string& id);
  Result<LostFiles> FindLostFiles(Time now);
  Result<std::optional<std::string>> Obstacle(const Experiment& experiment,
                                              const std::set<std::string>& lost);
  Result<> Start(Experiment experiment, Time now);
  Result<> End(Experiment experiment, Time now, const std::string& cause);

  Store& store_;
  storage::Artifacts& artifacts_;
  const Capacity& capacity_;
  size_t slots_;
  StorageQuota& quota_;
  std::function<void()> changed_;
};

}  // namespace joust::control
