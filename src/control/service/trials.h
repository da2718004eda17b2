#pragma once

#include "control/service/storage_quota.h"
#include "control/service/submissions.h"
#include "control/submission/enforcement.h"

namespace joust::control {

// What developers do with trials. All is for a trial's owner, and for admins. The answers are those
// of the API, which docs/reference/trials.md describes. Thread-safe.
class Trials {
 public:
  static constexpr size_t kMaxRunningForOwner = 10;
  static constexpr size_t kMostForOwner = 1000;
  static constexpr size_t kConversationsInPage = 10;

  // `changed` tells the jobs and the reconciler to look at the store now.
  Trials(Store& store, const EvaluationOptions& evaluation, Enforcement screening,
         std::function<void()> changed, RuntimePolicy runtimes = {}, StorageQuota* quota = nullptr,
         std::optional<uint64_t> record_quota = {})
      : store_(store),
        submissions_(store, evaluation, changed, runtimes, record_quota),
        quota_(quota),
        screening_(screening),
        changed_(std::move(changed)) {}

  // Checks a request as Start() does, and stores nothing.
  Result<Json> Cost(const Principal& caller, const Json& request);
  // {trial_id, resumed}. While a trial with the very same request runs, that one is given.
  Result<Json> Start(const Principal& caller, const Json& request);
  Result<Json> List(const Principal& caller);

  Result<Json> ReadStatus(const Principal& caller, const std::string& id);  // Cheap enough to poll.
  Result<Json> Report(const Principal& caller, const std::string& id);
  // {conversations, total, next}: one page of them, with all replies side by side.
  Result<Json> Replies(const Principal& caller, const std::string& id, size_t from);
  Result<Json> Comparisons(const Principal& caller, const std::string& id);  // {verdicts, votes}

  // What is stored stays, and a new trial reuses it. A trial that has ended is left as it is.
  Result<Json> Cancel(const Principal& caller, const std::string& id);
  Result<Json> Delete(const Principal& caller, const std::string& id);

  // Submits contenders to the arena: those that `choice` names under `contenders`, or its `top` so
  // many, or else up to three that may be the best. A second time changes nothing.
  Result<Json> Promote(const Principal& caller, const std::string& id, const Json& choice);

 private:
  Result<Trial> Get(const Principal& caller, const std::string& id);
  Result<> Stop(const Trial& trial);
  Result<Json> Enter(const Principal& caller, const Trial& trial, const Contender& contender);

  Store& store_;
  Submissions submissions_;
  StorageQuota* quota_;  // Or null.
  Enforcement screening_;
  std::function<void()> changed_;
};

}  // namespace joust::control
