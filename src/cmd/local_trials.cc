#include "cmd/local_trials.h"

#include "control/pipeline/worker_converter.h"
#include "control/server/data_folder.h"
#include "control/server/database.h"
#include "control/trial_jobs/trial_job.h"

namespace joust::cmd {
namespace {

// Works on one trial until it is destroyed, which also ends its workers.
class TrialRunner {
 public:
  TrialRunner(control::Store& store, const control::PipelineOptions& options,
              std::unique_ptr<control::DataFolderLock> folder_lock, control::Backends backends,
              const std::string& trial_id)
      : folder_lock_(std::move(folder_lock)),
        backends_(std::move(backends)),
        converter_(control::MakeWorkerConverter(options.worker_program, options.timeouts.freeze,
                                                *backends_.artifacts, nullptr)),
        reconciler_(store, *backends_.artifacts, *backends_.deployer, options.capacity),
        jobs_(store.jobs(), {QueueFor(store, options, trial_id)}, [this] { reconciler_.Wake(); }) {}

 private:
  control::JobQueue QueueFor(control::Store& store, const control::PipelineOptions& options,
                             const std::string& trial_id) {
    control::JobQueue queue = TrialQueue(store, backends_, *converter_, reconciler_, options);
    queue.subject_prefix = trial_id + "/";
    return queue;
  }

  // Each depends only on those above it.
  std::unique_ptr<control::DataFolderLock> folder_lock_;
  control::Backends backends_;
  std::unique_ptr<control::Converter> converter_;
  control::Reconciler reconciler_;
  control::JobRunner jobs_;
};

// Null while another process has the data folder.
Result<std::unique_ptr<TrialRunner>> TryToRun(control::ServerConfig& config, control::Store& store,
                                              const std::string& trial_id) {
  auto folder_lock = control::DataFolderLock::Acquire(config, store);
  if (!folder_lock && control::IsFolderInUse(folder_lock.error())) return nullptr;
  if (!folder_lock) return std::unexpected(folder_lock.error());
  LogIfFailed((*folder_lock)->Sweep());
  // SQLite has only this process now, so whatever is leased belongs to one that has gone.
  if (!config.uses_postgres()) JOUST_TRY(store.jobs().ExpireLeases());
  JOUST_TRY(control::DiscoverGpus(config));
  control::Backends backends =
      JOUST_TRY(control::OpenBackends(config, JOUST_TRY(store.Salt()), GetEnv));
  return std::make_unique<TrialRunner>(store, config.pipeline, *std::move(folder_lock),
                                       std::move(backends), trial_id);
}

}  // namespace

control::JobQueue TrialQueue(control::Store& store, control::Backends& backends,
                             control::Converter& converter, control::Reconciler& reconciler,
                             const control::PipelineOptions& options) {
  return {control::JobKind::kTrial, 1,
          control::TrialJob{store,
                            {store, *backends.artifacts, converter, options.scratch,
                             options.disk_quota, options.developer_disk_quota},
                            *backends.deployer,
                            {store, options.capacity, [&reconciler] { reconciler.Wake(); }},
                            options},
          "", true};
}

Result<> WithLocalTrials(control::ServerConfig config, const front::LocalTrials::Command& command) {
  SetLogThreshold(Level::kError);  // The command shows the trial's log instead.
  config.pipeline.capacity.scope.has_submissions = false;
  const std::unique_ptr<control::Store> store = JOUST_TRY(control::OpenStore(config));
  control::Trials trials(
      *store, config.pipeline.evaluation, config.arena.screening, [] {},
      config.pipeline.convert.runtimes);
  std::unique_ptr<TrialRunner> runner;
  const auto work_on = [&](const std::string& trial_id) -> Result<bool> {
    // A cluster's workers are its servers' to start and to stop.
    if (config.deployer == control::DeployerChoice::kKubernetes) return false;
    if (!runner) runner = JOUST_TRY(TryToRun(config, *store, trial_id));
    return runner != nullptr;
  };
  return command({trials, work_on});
}

}  // namespace joust::cmd
