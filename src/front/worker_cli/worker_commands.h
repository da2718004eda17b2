// What `joust-worker` does.
#pragma once

#include <string>

#include "base/file.h"
#include "front/cli/terminal.h"
#include "front/worker_cli/gpu_proof.h"
#include "front/worker_cli/judge_check.h"
#include "front/worker_cli/reward_trainer.h"
#include "model/rubric.h"
#include "model/worker_settings.h"
#include "wire/worker_event.h"

namespace joust::front {

// The flags and arguments of all commands. Each command reads only its own.
struct WorkerOptions : model::WorkerSettings {
  // Run by a server: report in JSON lines, end with it, and take no relative path as a source.
  bool supervised = false;
  bool in_pod = false;  // Supervised, but a kubelet ends it.
  Path folder;          // To fetch `artifacts` into, or to publish them from.
  std::vector<std::string> artifacts;
  std::string source;
  std::string base;
  std::string organisation;  // To mirror the source into.
  std::string quantization;
  Path head;         // A trained head, to convert the source with.
  Path calibration;  // A log of chats.
  bool fix_mistral_regex = false;
  bool for_vllm = false;
  bool only_adapter = false;
  bool expects_background = false;
  std::optional<uint64_t> adapter_limit;
  std::vector<Path> adapters;  // To serve.
  Path settings;               // A submission's, to check the source against.
  Path scratch;
  size_t memory_mb = 0;
  Path model;
  Path reward;
  Path guard;
  Path judge;
  Path traffic_lock;
  std::string listen = "127.0.0.1:8701";
  std::string token;
  std::string name;
  std::string gpus = "auto";
  std::string upstream;
  std::string upstream_model;
  double upstream_wait = 1800;  // Seconds.
  bool upstream_tokens = false;
  std::string vllm;  // A model::VllmLaunch in JSON, with which `model` is a packed checkpoint.
  bool has_default_cache = true;
  Path replies;
  std::vector<std::string> columns;  // Of `replies`.
  model::Rubric rubric;
  RewardOptions training;
  JudgeCheckOptions judging;
  ProofOptions proof;
  bool json = false;
  bool lines = false;
};

class WorkerCommands {
 public:
  explicit WorkerCommands(WorkerOptions options) : options_(std::move(options)) {}

  Result<> Inspect();
  Result<> Mirror();
  Result<> Check();
  Result<> Convert();
  Result<> Measure();
  Result<> Fetch();
  Result<> Publish();
  Result<> Unpack() const;
  Result<> Tokenize();
  Result<> ListGpus();
  Result<> ProveGpus();
  Result<> DescribeMachine() const;
  Result<> Serve();
  Result<> CheckGuard();
  Result<> CheckJudge();
  Result<> TrainReward();
  Result<> ListRewards();
  Result<> DeleteReward() const;

 private:
  Reporter MakeReporter();

  WorkerOptions options_;
  ProgressDisplay display_;
  Progress shown_;
  Stopwatch since_shown_;
};

// Tells the parent.
void Emit(const wire::WorkerEvent& event);

}  // namespace joust::front
