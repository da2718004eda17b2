#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "protocol/settings.h"
#include "store/store.h"

namespace joust {

enum class Action : uint8_t { kDeactivate, kRedeploy, kTeardown };
inline constexpr Names<Action, 3> kActionNames{{"deactivate", "redeploy", "teardown"}};

// What developers do with their submissions. Each call changes only the store; `changed` tells the
// pipeline to look at it now. Thread-safe.
class Submissions {
 public:
  Submissions(Store& store, std::function<void()> changed)
      : store_(store), changed_(std::move(changed)) {}

  Result<std::string> Submit(const Principal& caller, const SubmitRequest& request);

  // These are for the submission's owner, and for admins.
  Result<Submission> Get(const Principal& caller, const std::string& id);
  Result<std::vector<Submission>> List(const Principal& caller);
  Result<std::vector<LogEntry>> LogOf(const Submission& submission);

  // Returns the new status. An action that has already had its effect succeeds and does nothing.
  Result<Status> Act(const Principal& caller, const std::string& id, Action action);

 private:
  Store& store_;
  std::function<void()> changed_;
};

}  // namespace joust
