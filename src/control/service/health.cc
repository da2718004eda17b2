#include "control/service/health.h"

#include <algorithm>

#include "control/pipeline/allocations.h"

namespace joust::control {
namespace {

// One that is starting for the first time is not.
bool HasBrokenWorker(const Submission& member, std::span<const WorkerState> workers) {
  const WorkerSpec own = SpecFor(member.findings.weights);
  return std::ranges::any_of(WithRewardWorkers({&own, 1}), [&](const WorkerSpec& spec) {
    const auto worker = std::ranges::find(workers, spec.name, &WorkerState::name);
    return worker != workers.end() && worker->phase != WorkerState::Phase::kReady &&
           (worker->phase == WorkerState::Phase::kDown || worker->failures > 0);
  });
}

}  // namespace

void Health::Check() {
  Findings found;
  if (IsNearlyFull(data_))
    found[Problem::kDisk] = "The disk of the data folder is full, or nearly so. Free some space.";
  if (const size_t lost = artifacts_.lost(); lost > 0) {
    found[Problem::kArtifacts] = fmt::format(
        "Converted files that are missing or damaged: {}. They are being converted again. If that "
        "goes on, read their submissions' logs.",
        lost);
  }
  // Only a write shows a full disk, and it must not hide what the models are doing.
  for (const Result<>& outcome : {CheckDatabase(), CheckModels(found)}) {
    if (outcome) continue;
    if (outcome.error().code == Code::kNoSpace) {
      found[Problem::kDisk] =
          "The database's disk is full, so nothing can be stored. Free some space.";
    } else {
      found[Problem::kDatabase] = "The database fails. The server's log has the cause.";
    }
  }
  const std::scoped_lock lock(mutex_);
  problems_ = std::move(found);
  since_check_ = {};
}

Result<> Health::CheckDatabase() {
  constexpr Seconds kBetweenWrites{5};
  if (Now() - last_write_ < kBetweenWrites) return {};
  JOUST_TRY(store_.CheckWritable());
  last_write_ = Now();
  return {};
}

Result<> Health::CheckModels(Findings& found) {
  const std::shared_ptr<const std::vector<Submission>> serving = JOUST_TRY(store_.Serving());
  const std::vector<WorkerState> workers = deployer_.Observe();
  size_t loaded = 0;
  size_t broken = 0;
  for (const Submission& submission : *serving) {
    if (submission.findings.residency.unloaded) continue;
    ++loaded;
    const auto is_broken = [&](const Submission& member) {
      return HasBrokenWorker(member, workers);
    };
    if (breaker_.IsOpen(submission.id, Now()) ||
        std::ranges::any_of(JOUST_TRY(MembersOf(store_, submission)), is_broken))
      ++broken;
  }
  if (broken == 0) return {};
  found[Problem::kModels] = fmt::format(
      "Deployed models that cannot reply: {} of {}. Their logs have the cause.", broken, loaded);
  if (broken == loaded)
    found[Problem::kNoModel] = "No deployed model is working, so chats and battles fail.";
  return {};
}

Health::Findings Health::Problems() const {
  constexpr Seconds kStuck{15};
  const std::scoped_lock lock(mutex_);
  Findings found = problems_;
  if (since_check_.Elapsed() > kStuck)
    found[Problem::kDatabase] = "The database does not answer. Check that it runs.";
  return found;
}

}  // namespace joust::control
