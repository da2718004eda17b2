// Wires trials together, in a server or without one.
#pragma once

#include "control/jobs/runner.h"
#include "control/pipeline/converter.h"
#include "control/pipeline/reconciler.h"
#include "control/server/backends.h"
#include "front/cli/trial_client.h"

namespace joust::cmd {

// It has one slot, as one part of a trial keeps a machine busy. The arguments must outlive it.
control::JobQueue TrialQueue(control::Store& store, control::Backends& backends,
                             control::Converter& converter, control::Reconciler& reconciler,
                             const control::PipelineOptions& options);

// Runs `command` on the trials in the configured database. The only work that it ever takes on is
// that of the trial that the command names. It deploys no submission, and opens no port of its own.
Result<> WithLocalTrials(control::ServerConfig config, const front::LocalTrials::Command& command);

}  // namespace joust::cmd
