// How much may run at once. No I/O.
#pragma once

#include <optional>
#include <span>

#include "control/submission/submission.h"

namespace joust::control {

// The workers that one submission keeps running.
struct Allocation {
  std::string submission_id;
  std::string developer;  // Empty for an evaluation's or a trial's worker, which counts against no
                          // developer.
  std::vector<WorkerSpec> workers;
};

// Of a converted model, in bytes.
uint64_t WeightBytes(const model::ModelFacts& model, model::Quantization quantization);

// The estimates of all their workers. A shared worker counts once, and so does each of its
// adapters.
uint64_t MemoryOf(std::span<const Allocation> allocations);

// Whose workers a server runs.
struct WorkerScope {
  // Names this server if it has workers of its own. It is empty if all servers share theirs.
  std::string server;
  bool has_submissions = true;  // Not for a trial that runs without a server.
};

// The operator's limits on workers. One that is not set is no limit.
struct Capacity {
  std::optional<uint64_t> memory;  // In bytes, for all workers together.
  std::optional<uint64_t> developer_memory;
  std::optional<uint64_t> developer_submissions;
  uint64_t cache_limit = UINT64_MAX;  // Of one worker's attention cache.
  uint64_t prefix_cache_limit = 0;    // Of the part that keeps earlier prompts.
  WorkerScope scope;
  bool has_gpus = false;       // Joust's own engine can use some.
  bool vllm_has_gpus = false;  // Without them, vLLM runs on the CPU.
  // In bytes, if they are known: the room on the largest GPU for Joust's engine and for vLLM, and
  // on all of vLLM's together.
  std::optional<uint64_t> largest_gpu;
  std::optional<uint64_t> largest_vllm_card;
  std::optional<uint64_t> vllm_cards;
  bool shares_rewards = false;  // Reward models get workers of their own.
  bool rotates = false;         // Deployed models are unloaded to make room for others.

  // With an estimate of their memory: weights, a fixed overhead, and a cache for a few requests
  // and for the prompts that it keeps.
  WorkerSpec WorkerOf(const Submission& submission) const;
  WorkerSpec GuardWorker(const model::ModelFacts& guard, const std::string& artifact) const;
  WorkerSpec JudgeWorker(const model::ModelFacts& judge, const std::string& artifact) const;

  // What `held` leaves of the memory budget, if there is one.
  std::optional<uint64_t> Spare(std::span<const Allocation> held) const;

  // kNoSpace if it would not fit even with nothing else running.
  Result<> CheckAlone(const Allocation& wanted) const;
  // Why `wanted` does not fit beside `held`, if it does not. A shared worker counts once.
  std::optional<std::string> Obstacle(std::span<const Allocation> held,
                                      std::span<const Allocation> wanted) const;
};

}  // namespace joust::control
