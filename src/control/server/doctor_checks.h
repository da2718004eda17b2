// The checks of `joust doctor`. Each only reads, and quotes no secret.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "control/server/config.h"
#include "control/store/database_info.h"

namespace joust::control::doctor {

// What a check has found. A check that fails returns an error instead.
struct Finding {
  std::string text;
  std::string warning;  // Something that a server starts in spite of, with its remedy.
};

// What joust-worker says of itself and of this machine.
struct WorkerReport {
  std::string version;
  std::string processor;
  std::string instruction_set;
};

// This machine.
Result<WorkerReport> AskWorker(const Path& program);
Result<Finding> CheckPrograms(const ServerConfig& config, const WorkerReport& worker);
Finding CheckProcessor(const ServerConfig& config, const WorkerReport& worker);
Finding CheckGpus(std::span<const model::Gpu> gpus);
Result<Finding> CheckVllm(const ServerConfig& config, std::span<const model::Gpu> gpus);
Finding CheckMemory(const ServerConfig& config, std::span<const model::Gpu> gpus);
// `variable` is the one that chooses the folder, which need not exist yet.
Result<Finding> CheckFolder(const Path& folder, std::string_view variable);

// What the server depends on.
Result<Finding> CheckHub(const ServerConfig& config, const Environment& env);
Result<Finding> CheckDatabase(const ServerConfig& config, const sql::DatabaseInfo& info);
// Without the database's salt, it cannot tell whose the bucket is.
Result<Finding> CheckBucket(const ServerConfig& config, const std::optional<std::string>& salt,
                            const Environment& env);
Result<Finding> CheckCluster(const ServerConfig& config, const Environment& env);

// The installation itself.
Result<Finding> CheckArtifacts(const ServerConfig& config, const sql::DatabaseInfo& info,
                               const Environment& env);
Result<Finding> CheckServer(const std::string& url);  // It asks for /api/health.

}  // namespace joust::control::doctor
