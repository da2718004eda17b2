// What the operator has decided about the pipeline.
#pragma once

#include <set>

#include "base/file.h"
#include "control/deploy/capacity.h"
#include "control/pipeline/timeouts.h"
#include "control/submission/runtime_policy.h"
#include "model/rubric.h"

namespace joust::control {

struct EvaluationOptions {
  std::set<Stage> stages;  // Those that are switched on.
  size_t slots = 1;
  Seconds latency_target = kChaiverseTarget;
  Seconds profile_time{0};
  std::vector<std::string> guards;
  model::Rubric rubric;
  std::vector<model::Conversation> conversations;
  SafetyLimits safety_limits;
  std::optional<double> min_safety_score;

  // The first stage from `from` on that the submission has yet to finish, or kDone.
  Stage NextStage(const Submission& submission, Stage from = Stage::kLatencyProfile) const;

  // A few replies, all that the time allowed, cannot show that a model meets the threshold.
  bool HasEnoughSamples(const SafetyScore& score) const;
  bool MayBattle(const Submission& submission) const;
};

struct ConvertOptions {
  std::vector<std::string> default_rewards;
  std::string mirror_organisation;  // On the Hub; empty for no mirror.
  bool checks_quantization = true;
  double quantization_warning = 0;  // A KL divergence.
  RuntimePolicy runtimes;
};

struct PipelineOptions {
  Path worker_program;
  Path scratch;                       // For downloads made with a developer's token.
  std::vector<Path> private_folders;  // No submission's log says where these lie.
  ConvertOptions convert;
  Timeouts timeouts;
  size_t slots = 2;  // Submissions in the works at once.
  Capacity capacity;
  std::optional<uint64_t> disk_quota;  // In bytes, for all artifacts.
  std::optional<uint64_t> developer_disk_quota;
  EvaluationOptions evaluation;
};

}  // namespace joust::control
