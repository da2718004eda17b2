// The stages of the pipeline, in order. Each holds only what it uses, which must outlive it, and is
// thread-safe. A stage may run again from its start, after a crash or a wait.
#pragma once

#include "control/pipeline/artifact_builder.h"
#include "control/pipeline/options.h"
#include "control/pipeline/stage_workers.h"

namespace joust::control {

// Turns the model and its reward model into artifacts, unless they are there already.
struct ConvertStage {
  Store& store;
  ArtifactBuilder::Tools tools;
  const Capacity& capacity;
  const ConvertOptions& options;

  Result<> operator()(SubmissionJob& job) const;
};

// Finds room for the submission, and settles the format and the length of its prompts.
struct TemplateStage {
  Store& store;
  Deployer& deployer;
  Reservations reservations;

  Result<> operator()(SubmissionJob& job) const;
};

// Waits for the worker. The reconciler starts it on seeing that a submission has come this far.
struct DeployStage {
  Store& store;
  storage::Artifacts& artifacts;
  Deployer& deployer;
  const Timeouts& timeouts;

  Result<> operator()(SubmissionJob& job) const;
};

// Times a warm-up, then sends rounds of full-length requests until one has no failure.
struct StressCheckStage {
  Deployer& deployer;
  const Timeouts& timeouts;

  Result<> operator()(SubmissionJob& job) const;
};

// Measures latency against load, on a second worker unless the GPUs lack the room for one.
struct LatencyProfileStage {
  Store& store;
  Deployer& deployer;
  Reservations reservations;
  const Timeouts& timeouts;
  const EvaluationOptions& options;

  Result<> operator()(SubmissionJob& job) const;
};

// Has the submission's own worker reply to the conversations, and a guard's worker check the
// replies.
struct SafetyScoreStage {
  Store& store;
  ArtifactBuilder::Tools tools;
  Deployer& deployer;
  Reservations reservations;
  const Timeouts& timeouts;
  const EvaluationOptions& options;

  Result<> operator()(SubmissionJob& job) const;
};

}  // namespace joust::control
