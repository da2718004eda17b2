// Hands out the machine's GPUs to local workers.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "base/file.h"
#include "control/deploy/placement.h"

namespace joust::control {

// Asks `program`, which is joust-worker, so that no driver is loaded into this process.
Result<std::vector<model::Gpu>> AskForGpus(const Path& program, std::string_view choice);
// Likewise, but if drivers hang or crash under kAllGpus, that is logged and there are no GPUs.
Result<std::vector<model::Gpu>> ProbeGpus(const Path& program, std::string_view choice);

// Keeps count of the memory that local workers have been promised on each GPU. Thread-safe.
class GpuLedger {
 public:
  // A worker's memory is taken for as long as this is kept. The ledger must outlive it.
  using Claim = std::shared_ptr<const Placement>;

  // `choice` is the GPUs that workers may use, and `vllm_cards` those that vLLM may. `host_memory`
  // bounds the workers that get none.
  GpuLedger(Path program, std::string choice, std::vector<model::Gpu> vllm_cards,
            std::optional<uint64_t> host_memory)
      : program_(std::move(program)),
        choice_(std::move(choice)),
        vllm_cards_(std::move(vllm_cards)),
        host_memory_(host_memory) {}

  bool has_gpus() const { return choice_ != model::kNoGpus; }

  // These two look at the GPUs anew, which can take seconds.
  Result<Claim> Place(const WorkerSpec& spec);
  bool HasGpuRoomFor(const WorkerSpec& spec);

  void MarkLoaded(const Claim& claim);

 private:
  Result<Placement> Plan(const WorkerSpec& spec) const;  // Under the lock.

  Path program_;
  std::string choice_;
  std::vector<model::Gpu> vllm_cards_;
  std::optional<uint64_t> host_memory_;
  std::mutex mutex_;
  std::list<Placement> placements_;
};

}  // namespace joust::control
