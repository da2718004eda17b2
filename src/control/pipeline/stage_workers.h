#pragma once

#include <functional>
#include <optional>
#include <string>

#include "control/deploy/capacity.h"
#include "control/deploy/deployer.h"
#include "control/deploy/model_client.h"
#include "control/pipeline/submission_job.h"
#include "control/pipeline/timeouts.h"

namespace joust::control {

// How a stage gets a worker. It starts none itself: it stores a reservation, which the reconciler
// acts on. Thread-safe, and all that it is given must outlive it.
struct Reservations {
  Store& store;
  const Capacity& capacity;
  std::function<void()> on_reserved;  // Wakes the reconciler.

  // Has `wanted` run until the stage ends, if there is room, and else says why there is none.
  // kNoSpace if there never can be. A deployed submission is loaded with it.
  Result<std::optional<std::string>> Reserve(SubmissionJob& job, const Allocation& wanted) const;
  // Only loads it, if it has been unloaded.
  Result<std::optional<std::string>> Load(SubmissionJob& job) const;
};

// Waits for as long as a worker of the submission's size may take to start.
Result<wire::Endpoint> AwaitWorker(Deployer& deployer, const Timeouts& timeouts,
                                   const SubmissionJob& job, const std::string& name);

// With the same patience.
ModelClient ClientOf(Deployer& deployer, const Timeouts& timeouts, const Submission& submission);

}  // namespace joust::control
