// Which GPUs a local worker goes to. No I/O.
#pragma once

#include <map>
#include <optional>

#include "base/result.h"
#include "control/submission/worker_spec.h"
#include "model/gpu.h"

namespace joust::control {

// The memory that a worker is expected to take, by where it lies.
struct Placement {
  std::map<std::string, uint64_t> on_gpus;  // By name, with the overhead.
  uint64_t on_host = 0;
  bool loaded = false;  // Until it is, the GPUs count its memory as free.

  std::vector<model::Gpu> vllm_cards;  // Of those GPUs, the ones that vLLM runs on.
  std::string choice{model::kNoGpus};  // The ones that the worker's own models may use.
};

// Puts a worker on the emptiest GPU, or across the fewest that hold it, or else on the host. A GPU
// has what its driver reports as free, less what `others` have been promised and may yet take.
// kNoSpace if the host's workers would then exceed `host_memory`.
Result<Placement> PlaceWorker(uint64_t bytes, std::vector<model::Gpu> gpus,
                              std::span<const Placement> others,
                              std::optional<uint64_t> host_memory);

// Puts vLLM on the fewest cards of one kind that hold it, and its worker's reward model beside it.
// It leaves room for a guard. `spec.vllm` must be set. kNoSpace if the cards lack the room, because
// a vLLM for GPUs cannot fall back to the CPU.
Result<Placement> PlaceVllm(const WorkerSpec& spec, std::vector<model::Gpu> cards,
                            std::span<const Placement> others);

// A guard is placed only when it is needed, by which time vLLM could have taken every card.
void SetRoomAsideForGuard(std::span<model::Gpu> cards);

// vLLM's own bytes on each of so many cards.
uint64_t VllmShareOf(const VllmDemand& demand, size_t cards);

// What these GPUs add to the memory budget.
uint64_t BudgetOf(std::span<const model::Gpu> gpus);

}  // namespace joust::control
