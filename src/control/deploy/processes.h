#pragma once

#include <memory>

#include "base/subprocess.h"
#include "control/deploy/deployer.h"
#include "model/gpu.h"
#include "model/worker_settings.h"
#include "storage/artifacts/artifacts.h"

namespace joust::control {

// How workers are run: the settings that each is passed, and what only their parent needs.
struct ProcessOptions : model::WorkerSettings {
  Path program;       // joust-worker
  Path traffic_lock;  // Through it, background work in any worker gives way to live requests.
  std::string gpus{model::kNoGpus};     // Those that workers are placed on.
  std::optional<uint64_t> host_memory;  // Bytes for the workers that get no GPU.
  Seconds freeze_timeout{15};
  Path vllm_program;                   // Empty if there is none.
  std::vector<model::Gpu> vllm_cards;  // Without any, vLLM runs on the CPU.
  Path scratch;                        // Each worker may have a folder in here.
};

// What runs a worker, less its address, its GPUs and its token. `locate` gives an artifact's path,
// and only its failures are returned.
Result<Command> WorkerCommand(const WorkerSpec& spec, const ProcessOptions& options,
                              const std::function<Result<Path>(const std::string&)>& locate);

// Workers as child processes on loopback, each with a token of its own. They end with the deployer,
// or with this process, and one that is frozen or hung is killed. `artifacts` must outlive the
// deployer.
std::unique_ptr<Deployer> MakeProcessDeployer(ProcessOptions options,
                                              storage::Artifacts& artifacts);

}  // namespace joust::control
