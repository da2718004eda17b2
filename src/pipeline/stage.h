// The stages of the pipeline. Each may run again from its start, after a crash or a retry.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "pipeline/reconciler.h"
#include "pipeline/timeouts.h"

namespace joust {

struct PipelineOptions {
  Path worker_program;
  Path scratch;  // For downloads made with a developer's token.
  std::vector<std::string> default_rewards;
  Timeouts timeouts;
  size_t slots = 2;  // Submissions in the works at once.
};

// What all stages share. It must outlive them.
struct Workshop {
  Store& store;
  Artifacts& artifacts;
  Deployer& deployer;
  Reconciler& reconciler;
  PipelineOptions options;
};

// One submission in the hands of its stages.
struct Work {
  const Workshop& shop;
  Submission submission;
  Lease lease;
  std::stop_token stop;  // The server is stopping, or the lease is lost.

  Result<> Save();
  void Say(const std::string& text, Level level = Level::kInfo) const;
  void Show(const Progress& progress);
  Result<Endpoint> AwaitWorker() const;
};

Result<> ConvertStage(Work& work);
Result<> TemplateStage(Work& work);
Result<> DeployStage(Work& work);
Result<> StressCheckStage(Work& work);

}  // namespace joust
