// The job that does one part of a trial for one phase.
#pragma once

#include "control/pipeline/artifact_builder.h"
#include "control/pipeline/options.h"
#include "control/pipeline/stage_workers.h"

namespace joust::control {

// A JobHandler. It is thread-safe, and all that it is given must outlive it.
//
// Each reply and each verdict is stored as it arrives, and a run starts by looking for what is
// stored. So a job that is killed loses only the requests in flight. A part that fails is stored as
// failed, and the trial goes on without it. The last part of a phase queues the next phase.
struct TrialJob {
  Store& store;
  ArtifactBuilder::Tools tools;
  Deployer& deployer;
  Reservations reservations;
  const PipelineOptions& options;

  Result<> operator()(const Job& job, const std::stop_token& stop) const;
};

// Queues the parts that are due, or ends the trial if none is left. Call it in Store::Atomically().
Result<> QueueDueParts(Store& store, const Trial& trial);

}  // namespace joust::control
