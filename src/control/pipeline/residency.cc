#include "control/pipeline/residency.h"

#include <algorithm>
#include <cmath>

namespace joust::control {
namespace {

// So that whoever asked for a model finds it still there.
constexpr Seconds kStayWhenWanted{30};

int64_t MillisecondsOf(Time time) { return time.time_since_epoch().count(); }

// As long as it took the last time.
Seconds TimeToLoad(const Findings& findings) {
  const auto time = findings.stage_times.find(Stage::kDeploy);
  return time == findings.stage_times.end() ? Seconds(0) : time->second;
}

bool MayBeUnloaded(const Submission& submission, int64_t now) {
  const Findings& findings = submission.findings;
  const bool is_measured =
      IsEvaluation(submission.stage) && submission.progress && findings.waiting.empty();
  return !findings.residency.unloaded && findings.residency.kept_until <= now && !is_measured;
}

// The ids in the order in which they would go.
Result<std::vector<std::string>> ListUnloadable(Store& store, std::set<std::string> spared) {
  spared.insert(JOUST_TRY(store.champions().Latest()).submission_id);
  std::vector<Submission> deployed = JOUST_TRY(store.ListSubmissions({Status::kDeployed}));
  std::ranges::stable_sort(deployed, {}, [](const Submission& each) {
    return std::max(each.findings.residency.since, MillisecondsOf(each.status_changed));
  });
  std::vector<std::string> ids;
  for (const Submission& each : deployed) {
    if (!spared.contains(each.id) && MayBeUnloaded(each, MillisecondsOf(Now())))
      ids.push_back(each.id);
  }
  return ids;
}

std::vector<Allocation> WithUnloaded(std::vector<Allocation> held,
                                     std::span<const std::string> ids) {
  for (Allocation& allocation : held) {
    if (std::ranges::contains(ids, allocation.submission_id)) allocation.workers.clear();
  }
  return held;
}

Result<> MarkLoaded(Store& store, const Submission& submission) {
  const Time now = Now();
  Residency residency{.since = MillisecondsOf(now)};
  if (submission.findings.residency.wanted) {
    residency.kept_until = MillisecondsOf(After(now, kStayWhenWanted));
  }
  return store.SetResidency(submission.id, residency);
}

}  // namespace

Result<std::optional<std::string>> MakeRoom(Store& store, const Capacity& capacity,
                                            std::span<const Allocation> wanted,
                                            const std::set<std::string>& spared) {
  const std::vector<Allocation> held = JOUST_TRY(ListAllocations(store, capacity));
  std::set<std::string> kept = spared;
  for (const Allocation& allocation : wanted) kept.insert(allocation.submission_id);
  std::vector<std::string> unloaded;
  if (std::optional<std::string> obstacle = capacity.Obstacle(held, wanted)) {
    if (capacity.rotates) unloaded = JOUST_TRY(ListUnloadable(store, kept));
    if (capacity.Obstacle(WithUnloaded(held, unloaded), wanted)) return obstacle;
  }
  // All of them would be enough. Each that can stay does, the latest loaded first.
  for (ptrdiff_t i = std::ssize(unloaded) - 1; i >= 0; --i) {
    std::vector<std::string> fewer = unloaded;
    fewer.erase(fewer.begin() + i);
    if (!capacity.Obstacle(WithUnloaded(held, fewer), wanted)) unloaded = std::move(fewer);
  }
  for (const std::string& id : unloaded) {
    JOUST_TRY(store.SetResidency(id, {.unloaded = true, .since = MillisecondsOf(Now())}));
  }
  for (const Submission& each : JOUST_TRY(store.ListSubmissions({Status::kDeployed}))) {
    const bool is_wanted = std::ranges::contains(wanted, each.id, &Allocation::submission_id);
    if (is_wanted && each.findings.residency.unloaded) JOUST_TRY(MarkLoaded(store, each));
  }
  return std::nullopt;
}

bool IsLoading(const Submission& submission, std::span<const WorkerState> workers) {
  constexpr Seconds kStuck{1800};
  if (submission.findings.residency.unloaded || submission.settings.is_blend()) return false;
  const auto worker =
      std::ranges::find(workers, SpecFor(submission.findings.weights).name, &WorkerState::name);
  if (worker == workers.end()) return true;
  return worker->phase == WorkerState::Phase::kStarting && Now() < After(worker->since, kStuck);
}

Result<> ProlongStay(Store& store, const std::string& id) {
  return store.Atomically([&]() -> Result<> {
    Residency residency = JOUST_TRY(store.GetSubmission(id)).findings.residency;
    if (residency.kept_until == 0) return {};
    residency.kept_until = MillisecondsOf(After(Now(), kStayWhenWanted));
    return store.SetResidency(id, residency);
  });
}

std::unexpected<Error> AskToLoad(Store& store, const Submission& submission) {
  if (!submission.findings.residency.wanted) {
    LogIfFailed(store.Atomically([&]() -> Result<> {
      Residency residency = JOUST_TRY(store.GetSubmission(submission.id)).findings.residency;
      residency.wanted = true;
      return residency.unloaded ? store.SetResidency(submission.id, residency) : Result<>();
    }));
  }
  // The rotation looks once a second, and so does the reconciler.
  const Seconds wait(std::ceil(TimeToLoad(submission.findings).count()) + 2);
  return Fail({.code = Code::kUnavailable, .retry_after = wait},
              "{} takes turns with other models in memory, and is loaded as soon as there is room. "
              "Try again in {:.0f} s.",
              submission.id, wait.count());
}

}  // namespace joust::control
