// The server that writes a worker's candidates, if it has one.
#pragma once

#include <memory>
#include <stop_token>

#include "front/worker_cli/worker_commands.h"
#include "runtime/engine/generator.h"
#include "runtime/upstream/vllm_process.h"

namespace joust::front {

struct WorkerUpstream {
  std::unique_ptr<runtime::upstream::VllmProcess> vllm;  // If the worker has started it.
  std::optional<std::vector<model::Gpu>> vllm_cards;     // Likewise.
  std::shared_ptr<runtime::Generator> generator;  // Null if the worker runs its model itself.
};

// Returns once the server has written a first reply. It gives up when `stop` is asked to stop,
// which a vLLM that has ended does too.
Result<WorkerUpstream> OpenUpstream(const WorkerOptions& options, const std::stop_source& stop,
                                    const Reporter& reporter);

}  // namespace joust::front
