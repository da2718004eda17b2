#include "control/pipeline/artifact_checker.h"

#include <algorithm>
#include <map>

#include "base/log.h"
#include "control/pipeline/allocations.h"

namespace joust::control {

bool IsDownOverLostArtifact(const WorkerState& worker) {
  return worker.phase == WorkerState::Phase::kDown && storage::IsLostArtifact(worker.failure);
}

ArtifactChecker::ArtifactChecker(Store& store, storage::Artifacts& artifacts, Deployer& deployer,
                                 std::function<void()> changed)
    : store_(store),
      artifacts_(artifacts),
      deployer_(deployer),
      changed_(std::move(changed)),
      loop_(Seconds(2), [this](const std::stop_token& stop) {
        const Result<> checked = Check(stop);
        if (!stop.stop_requested()) LogIfFailed(checked);
      }) {}

// A blend's members stand for it.
Result<std::vector<Submission>> ArtifactChecker::ListNeeded() {
  std::vector<Submission> users = *JOUST_TRY(store_.Serving());
  for (const Experiment& queued :
       JOUST_TRY(store_.experiments().List({ExperimentState::kQueued}))) {
    for (const std::string& id : queued.Submissions())
      users.push_back(JOUST_TRY(store_.GetSubmission(id)));
  }
  std::vector<Submission> needed;
  for (const Submission& user : users) needed.append_range(JOUST_TRY(MembersOf(store_, user)));
  // A redeployment converts what it lacks itself.
  std::erase_if(needed, [](const Submission& each) { return each.status == Status::kPending; });
  return needed;
}

Result<> ArtifactChecker::Check(const std::stop_token& stop) {
  const std::vector<Submission> needed = JOUST_TRY(ListNeeded());
  std::map<std::string, std::vector<const Submission*>> users;
  std::vector<WorkerSpec> workers;
  for (const Submission& each : needed) {
    for (const std::string& name : ArtifactsOf(each.findings.weights)) users[name].push_back(&each);
    workers.push_back(SpecFor(each.findings.weights));
  }

  Result<> outcome;
  std::set<std::string> lost;
  for (const auto& [name, submissions] : users) {
    const Result<> sound = artifacts_.Verify(name, stop);
    if (sound || sound.error().code == Code::kCancelled || storage::IsS3Outage(sound.error()))
      continue;
    lost.insert(name);  // Also if the disk cannot read it.
    // A full disk must not keep the damaged model in service, so a failure here ends nothing.
    for (const Submission* each : submissions) {
      const auto queued = store_.jobs().Enqueue(JobKind::kRepair, each->id, each->developer, Now());
      if (!queued) outcome = std::unexpected(queued.error());
    }
  }
  lost_ = lost.size();

  const std::set<std::string> damaged = artifacts_.TakeDamaged();
  bool changed = false;
  for (const WorkerSpec& spec : WithRewardWorkers(workers))
    changed |= ResetWorker(spec, damaged, lost);
  if (changed) changed_();
  return outcome;
}

// The reconciler then starts it anew. Returns whether that is needed.
bool ArtifactChecker::ResetWorker(const WorkerSpec& spec, const std::set<std::string>& damaged,
                                  const std::set<std::string>& lost) {
  const std::optional<WorkerState> worker = deployer_.Find(spec.name);
  if (!worker) return false;
  const auto loads_any_of = [&](const std::set<std::string>& names) {
    return names.contains(spec.weights.model) || names.contains(spec.weights.reward);
  };
  // Only a download shows that an object in S3 is damaged. Once it is gone, the next check finds it
  // lost.
  const Error& failure = worker->failure;
  const bool has_bad_object = worker->phase == WorkerState::Phase::kDown &&
                              failure.code == Code::kCorrupt && failure.origin == Origin::kS3 &&
                              loads_any_of({failure.subject});
  if (has_bad_object) LogIfFailed(artifacts_.Remove(failure.subject));
  const bool has_read_damage = worker->phase != WorkerState::Phase::kDown && loads_any_of(damaged);
  if (!has_bad_object && !has_read_damage &&
      (!IsDownOverLostArtifact(*worker) || loads_any_of(lost)))
    return false;
  deployer_.Stop(spec.name);
  return true;
}

}  // namespace joust::control
