#include "control/server/doctor.h"

#include "control/deploy/gpu_ledger.h"
#include "control/server/data_folder.h"
#include "control/server/database.h"
#include "storage/hub/config.h"

namespace joust::control::doctor {
namespace {

// Returns the GPUs that workers would use.
std::vector<model::Gpu> ExamineGpus(const ProcessOptions& workers, const Report& report) {
  if (workers.gpus == model::kNoGpus || workers.backend == model::BackendChoice::kCpu) return {};
  const Result<std::vector<model::Gpu>> gpus = AskForGpus(workers.program, workers.gpus);
  if (!gpus && workers.gpus == model::kAllGpus) {
    report("gpu", Finding{"Models will run on the CPU.", gpus.error().message});
  } else {
    report("gpu", gpus.transform(CheckGpus));
  }
  return gpus.value_or(std::vector<model::Gpu>());
}

void ExamineMachine(const ServerConfig& config, const Report& report) {
  const Result<WorkerReport> worker = AskWorker(config.workers.program);
  report("programs", worker.and_then(std::bind_front(CheckPrograms, std::cref(config))));
  if (config.deployer == DeployerChoice::kProcesses) {
    std::vector<model::Gpu> gpus;
    if (worker) {
      report("processor", CheckProcessor(config, *worker));
      gpus = ExamineGpus(config.workers, report);
      if (!config.workers.vllm_program.empty()) report("vllm", CheckVllm(config, gpus));
    }
    report("memory", CheckMemory(config, gpus));
  }
  report("data", CheckFolder(config.data, "JOUST_DATA"));
  if (const storage::hub::Config hub = storage::hub::ConfigFrom(GetEnv); !hub.offline) {
    report("downloads", CheckFolder(hub.cache, "HF_HUB_CACHE"));
  }
}

void ExamineServices(const ServerConfig& config, const Report& report) {
  report("hub", CheckHub(config, GetEnv));
  const Result<sql::DatabaseInfo> info = InspectDatabase(config);
  report("database", info.and_then(std::bind_front(CheckDatabase, std::cref(config))));
  if (!config.s3.url.empty()) {
    const auto salt = info ? std::optional(info->salt) : std::nullopt;
    report("s3", CheckBucket(config, salt, GetEnv));
  }
  if (config.deployer == DeployerChoice::kKubernetes) {
    report("cluster", CheckCluster(config, GetEnv));
  }
  if (info && !info->served_artifacts.empty())
    report("models", CheckArtifacts(config, *info, GetEnv));
  for (const std::string& url : ServersUsingFolder(config)) report("server", CheckServer(url));
}

Finding DescribeSettings(const ServerConfig& config) {
  if (config.file.empty()) return {"The settings are valid. No settings file is in use."};
  return {fmt::format("The settings are valid, including those in {}.", config.file.string())};
}

}  // namespace

void Examine(const std::map<std::string, std::string>& flags, const Report& report) {
  const Result<ServerConfig> config = LoadConfig(flags, GetEnv);
  report("settings", config.transform(DescribeSettings));
  if (!config) return;
  ExamineMachine(*config, report);
  ExamineServices(*config, report);
}

}  // namespace joust::control::doctor
