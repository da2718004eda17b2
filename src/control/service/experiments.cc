#include "control/service/experiments.h"

#include "control/pipeline/allocations.h"
#include "control/pipeline/residency.h"
#include "control/service/keys.h"
#include "control/service/submissions.h"

namespace joust::control {

using enum ExperimentState;

namespace {

Time EndOf(const Experiment& running, Time now) {
  return After(running.started.value_or(now), running.duration);
}

Result<> CheckOwnersLimits(Store& store, const std::string& owner) {
  constexpr size_t kMostQueued = 20;
  constexpr size_t kMostStored = 1000;
  std::vector<Experiment> own = JOUST_TRY(store.experiments().List({}));
  std::erase_if(own, [&](const Experiment& each) { return each.owner != owner; });
  if (own.size() >= kMostStored) {
    return Fail(Code::kUnsupported,
                "You have run {} experiments, which is the limit. Ask an admin to run this one.",
                kMostStored);
  }
  if (std::cmp_less(std::ranges::count(own, kQueued, &Experiment::state), kMostQueued)) return {};
  return Fail(Code::kUnsupported,
              "You have {} queued experiments, which is the limit. Wait for one, or stop one.",
              kMostQueued);
}

// Owners take turns: first is the one whose last experiment started the longest ago.
Result<std::vector<Experiment>> QueuedInTurn(Store& store) {
  std::vector<Experiment> queued = JOUST_TRY(store.experiments().List({kQueued}));
  if (queued.size() < 2) return queued;
  std::map<std::string, Time> last_start;
  for (const Experiment& each : JOUST_TRY(store.experiments().List({kRunning, kEnded}))) {
    last_start[each.owner] = std::max(last_start[each.owner], each.started.value_or(Time()));
  }
  std::ranges::stable_sort(queued, {},
                           [&](const Experiment& each) { return last_start[each.owner]; });
  return queued;
}

}  // namespace

Result<> CheckMaySeeArms(Store& store, const Principal& caller, const Experiment& experiment) {
  const std::shared_ptr<const std::vector<Submission>> serving = JOUST_TRY(store.Serving());
  for (const std::string& id : experiment.Submissions()) {
    const auto known = std::ranges::find(*serving, id, &Submission::id);
    if (known != serving->end() ? MaySee(caller, *known)
                                : MaySee(caller, JOUST_TRY(store.GetSubmission(id))))
      continue;
    return Fail(Code::kForbidden,
                "The experiment {} has a private arm. Ask its owner to add {} to that submission's "
                "readers.",
                experiment.name, caller.name);
  }
  return {};
}

Result<Experiment> Experiments::Create(const Principal& caller, Experiment experiment) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "run experiments"));
  if (experiment.name == kChampion) {
    return Fail(Code::kConflict, "'{}' stands for the arena's best model. Choose another name.",
                kChampion);
  }
  // It holds a slot that others wait for, and keeps its arms from being retired.
  constexpr std::chrono::days kLongest{30};
  if (experiment.duration > kLongest && caller.role != Role::kAdmin) {
    return Fail(Code::kForbidden,
                "Only an admin may run an experiment for over {} days. Shorten it.",
                kLongest.count());
  }
  experiment.owner = caller.name;
  experiment.created = Now();
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    for (const std::string& id : experiment.Submissions()) JOUST_TRY(CheckArm(caller, id));
    if (caller.role != Role::kAdmin) JOUST_TRY(CheckOwnersLimits(store_, caller.name));
    return store_.experiments().Add(experiment);
  }));
  LogIfFailed(Advance(experiment.created));  // It is stored, and will be looked at again.
  return store_.experiments().Get(experiment.name);
}

Result<> Experiments::CheckArm(const Principal& caller, const std::string& id) {
  const Submission arm = JOUST_TRY(control::GetVisible(store_, caller, id));
  if (!Owns(caller, arm.developer)) {
    return Fail(Code::kForbidden, "{} belongs to another developer. Ask an admin to test it.", id);
  }
  if (!arm.findings.was_deployed || arm.status == Status::kTorndown) {
    return Fail(Code::kConflict,
                "{} is {}{}, so it cannot be an arm. Choose one that is deployed, or has been.", id,
                kStatusNames[arm.status], arm.findings.was_deployed ? "" : " and has never served");
  }
  return capacity_.CheckAlone(JOUST_TRY(AllocationOf(store_, capacity_, arm)));
}

Result<Experiment> Experiments::Get(const Principal& caller, const std::string& name) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "manage experiments"));
  Experiment experiment = JOUST_TRY(store_.experiments().Get(name));
  if (Owns(caller, experiment.owner)) return experiment;
  return Fail(Code::kForbidden, "{} is another developer's experiment. Ask them for it.", name);
}

Result<std::vector<Experiment>> Experiments::List(const Principal& caller) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "manage experiments"));
  std::vector<Experiment> experiments = JOUST_TRY(store_.experiments().List({}));
  std::erase_if(experiments, [&](const Experiment& each) { return !Owns(caller, each.owner); });
  return experiments;
}

Result<Experiment> Experiments::Stop(const Principal& caller, const std::string& name) {
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    Experiment experiment = JOUST_TRY(Get(caller, name));
    if (experiment.state == kEnded) return {};
    const std::string cause = fmt::format("{} stopped the experiment {}.", caller.name, name);
    return End(std::move(experiment), Now(), cause);
  }));
  LogIfFailed(Advance(Now()));
  return store_.experiments().Get(name);
}

Result<Experiment> Experiments::GetVisible(const Principal& caller, const std::string& name) {
  Experiment experiment = JOUST_TRY(store_.experiments().Get(name));
  JOUST_TRY(CheckMaySeeArms(store_, caller, experiment));
  return experiment;
}

Result<std::vector<Experiment>> Experiments::ListRunning(const Principal& caller) {
  std::vector<Experiment> running = JOUST_TRY(store_.experiments().List({kRunning}));
  std::erase_if(running,
                [&](const Experiment& each) { return !CheckMaySeeArms(store_, caller, each); });
  return running;
}

Result<bool> Experiments::AddMetricEvent(const Principal& caller, const std::string& name,
                                         MetricEvent event) {
  JOUST_TRY(RequireRole(caller, Role::kApp, "report an experiment's metrics"));
  event.experiment = JOUST_TRY(store_.experiments().Get(name)).name;
  event.owner = caller.name;
  event.created = Now();
  JOUST_TRY(quota_.Check(CallerOf(caller)));
  const bool is_new = JOUST_TRY(store_.replies().AddMetricEvent(event));
  if (is_new) quota_.Charge(CallerOf(caller), event.user_id.size() + event.metric.size());
  return is_new;
}

Result<ExperimentReport> Experiments::Report(const Experiment& experiment) {
  return Analyse(experiment, JOUST_TRY(store_.replies().ActivityIn(experiment.name)), Now());
}

// It looks only when an experiment could start, as each look at S3 is a request.
Result<Experiments::LostFiles> Experiments::FindLostFiles(Time now) {
  const auto goes_on = [&](const Experiment& each) { return now < EndOf(each, now); };
  const std::vector<Experiment> running = JOUST_TRY(store_.experiments().List({kRunning}));
  LostFiles lost;
  if (std::cmp_greater_equal(std::ranges::count_if(running, goes_on), slots_)) return lost;

  const auto is_gone = [&](const std::string& name) {
    return artifacts_.SizeOf(name).error_or(Error()).code == Code::kNotFound;
  };
  for (const Experiment& queued : JOUST_TRY(store_.experiments().List({kQueued}))) {
    std::set<std::string>& arms = lost[queued.name];
    for (const std::string& id : queued.Submissions()) {
      const Submission arm = JOUST_TRY(store_.GetSubmission(id));
      for (const Submission& member : JOUST_TRY(MembersOf(store_, arm))) {
        if (std::ranges::any_of(ArtifactsOf(member.findings.weights), is_gone)) arms.insert(id);
      }
    }
  }
  return lost;
}

Result<> Experiments::Advance(Time now) {
  // S3 may be slow, and every other change of a submission waits for the transaction.
  LostFiles lost = JOUST_TRY(FindLostFiles(now));
  return store_.Atomically([&]() -> Result<> {
    for (const Experiment& running : JOUST_TRY(store_.experiments().List({kRunning}))) {
      const Time due = EndOf(running, now);
      if (now < due) continue;
      JOUST_TRY(End(running, due, fmt::format("The experiment {} has ended.", running.name)));
    }
    for (Experiment& queued : JOUST_TRY(QueuedInTurn(store_))) {
      const bool files_checked = lost.contains(queued.name);
      const std::optional<std::string> obstacle = JOUST_TRY(Obstacle(queued, lost[queued.name]));
      if (!obstacle) {
        if (!files_checked) break;  // Its turn has come only since, so the next call starts it.
        JOUST_TRY(Start(queued, now));
      } else if (std::exchange(queued.waiting, *obstacle) != *obstacle) {
        JOUST_TRY(store_.experiments().Update(queued));
      }
    }
    return {};
  });
}

Result<std::optional<std::string>> Experiments::Obstacle(const Experiment& experiment,
                                                         const std::set<std::string>& lost) {
  if (JOUST_TRY(store_.experiments().List({kRunning})).size() >= slots_) {
    return fmt::format("It is queued: this server runs {} at a time.", slots_);
  }
  std::vector<Allocation> wanted;
  for (const std::string& id : experiment.Submissions()) {
    const Submission arm = JOUST_TRY(store_.GetSubmission(id));
    if (arm.status == Status::kProtected) return fmt::format("Another experiment is using {}.", id);
    if (arm.status == Status::kPending) return fmt::format("{} is being redeployed.", id);
    wanted.push_back(JOUST_TRY(AllocationOf(store_, capacity_, arm)));
    if (lost.contains(id)) {
      return fmt::format("A converted file of {} is gone, and is being converted again.", id);
    }
  }
  return MakeRoom(store_, capacity_, wanted);
}

Result<> Experiments::Start(Experiment experiment, Time now) {
  const std::string cause = fmt::format("The experiment {} has started.", experiment.name);
  for (const std::string& id : experiment.Submissions()) {
    const Submission arm = JOUST_TRY(store_.GetSubmission(id));
    JOUST_TRY(store_.ChangeStatus({id, arm.status, Status::kProtected, cause, {}, arm.stage}));
  }
  experiment.state = kRunning;
  experiment.started = now;
  experiment.waiting.clear();
  JOUST_TRY(store_.experiments().Update(experiment));
  changed_();
  return {};
}

Result<> Experiments::End(Experiment experiment, Time now, const std::string& cause) {
  if (experiment.state == kRunning) {
    for (const std::string& id : experiment.Submissions()) {
      const Submission arm = JOUST_TRY(store_.GetSubmission(id));
      const Stage stage = IsServing(arm.previous_status) ? arm.stage : Stage::kDone;
      JOUST_TRY(store_.ChangeStatus({id, arm.status, arm.previous_status, cause, {}, stage}));
    }
  }
  experiment.state = kEnded;
  experiment.ended = now;
  experiment.waiting.clear();
  JOUST_TRY(store_.experiments().Update(experiment));
  changed_();
  return {};
}

}  // namespace joust::control
