#include "control/service/rewards.h"

#include <algorithm>

#include "base/text.h"
#include "control/service/keys.h"

namespace joust::control {
namespace {

// A submission that has its files may have to convert its reward model again.
Result<> RequireRewardUnused(Store& store, const Principal& caller, const std::string& name) {
  using enum Status;
  const auto in_use = [&](std::string_view user, std::string_view remedy) {
    return Fail(Code::kConflict, "{}{} is in use by {}. {}", model::kTrainedPrefix, name, user,
                remedy);
  };
  const auto uses_it = [&](const Submission& each) {
    return model::TrainedName(each.settings.reward_model) == name;
  };
  for (const Submission& each :
       JOUST_TRY(store.ListSubmissions({kPending, kDeployed, kProtected, kInactive}))) {
    if (uses_it(each))
      return in_use(MaySee(caller, each) ? each.id : "a private submission",
                    "Have that torn down first.");
  }
  for (const Trial& trial : JOUST_TRY(store.trials().List(std::nullopt))) {
    if (trial.state != TrialState::kRunning) continue;
    const model::JudgeRef& judge = trial.plan.judge;
    if ((judge.kind == model::JudgeKind::kTrained && judge.source == name) ||
        std::ranges::any_of(JOUST_TRY(store.trials().Parts(trial.id)), uses_it,
                            &TrialPart::model)) {
      return in_use("a running trial", "Wait until that has ended.");
    }
  }
  return {};
}

}  // namespace

Result<model::TrainedReward> Rewards::Add(const Principal& caller, model::TrainedReward reward) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "store reward models"));
  reward.owner = caller.name;
  reward.created = Now();
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    if (caller.role == Role::kAdmin ||
        JOUST_TRY(store_.rewards().CountOf(caller.name)) < kMostForOwner)
      return store_.rewards().Add(reward);
    return Fail(Code::kUnsupported,
                "You have {} reward models, which is the limit. Remove one with `joust reward "
                "delete NAME`.",
                kMostForOwner);
  }));
  return reward;
}

Result<model::TrainedReward> Rewards::Delete(const Principal& caller, const std::string& name) {
  model::TrainedReward reward;
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    reward = JOUST_TRY(Get(caller, name));
    if (!Owns(caller, reward.owner))
      return Fail(Code::kForbidden, "{}{} belongs to {}. Ask them or an admin.",
                  model::kTrainedPrefix, name, reward.owner);
    JOUST_TRY(RequireRewardUnused(store_, caller, name));
    return store_.rewards().Remove(name);
  }));
  return reward;
}

Result<model::TrainedReward> Rewards::Get(const Principal& caller, const std::string& name) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "read reward models"));
  return store_.rewards().Get(name);
}

Result<std::vector<model::TrainedReward>> Rewards::List(const Principal& caller) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "read reward models"));
  return store_.rewards().List();
}

}  // namespace joust::control
