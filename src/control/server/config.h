// The server's settings.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/env.h"
#include "control/deploy/kubernetes/settings.h"
#include "control/deploy/processes.h"
#include "control/pipeline/options.h"
#include "control/service/arena_options.h"
#include "control/service/privacy_options.h"
#include "control/service/quota_options.h"
#include "control/service/record.h"
#include "control/store/postgres.h"
#include "net/address.h"
#include "storage/s3/config.h"

namespace joust::control {

enum class MetricsReaders : uint8_t { kAnyone, kAdmin };
inline constexpr Names<MetricsReaders, 2> kMetricsReadersNames{{"anyone", "admin"}};

enum class DeployerChoice : uint8_t { kProcesses, kKubernetes };
inline constexpr Names<DeployerChoice, 2> kDeployerNames{{"processes", "kubernetes"}};

struct ServerConfig {
  Path file;  // That which the settings were read from, if any.
  net::Address listen;
  std::vector<std::string> cors_origins;
  Path data;
  postgres::Options postgres;
  PipelineOptions pipeline;
  std::vector<std::string> columns;  // Of the file of safety conversations.
  ProcessOptions workers;
  ArenaOptions arena;
  RecordOptions records;
  PrivacyOptions privacy;
  QuotaOptions quotas;
  std::optional<Seconds> teardown_after;
  size_t experiment_slots = 1;
  size_t generation_queue = 1;
  std::optional<size_t> request_rate;  // A minute.
  MetricsReaders metrics = MetricsReaders::kAnyone;
  storage::s3::Settings s3;
  DeployerChoice deployer = DeployerChoice::kProcesses;
  kubernetes::Settings cluster;
  bool has_default_cache = true;  // Nobody has set cache_mb.

  bool uses_postgres() const { return !postgres.url.empty(); }
};

// A setting's name, default and help stand once. `cache-mb` is the flag --cache-mb, the variable
// JOUST_CACHE_MB and the file's key cache_mb.
struct Setting {
  std::string name;
  std::string fallback;  // Empty if there is none, or if `help` gives it in brackets.
  std::string_view help;
  // Not called for an empty value. A failure says what the value should have been.
  std::function<Result<>(std::string_view value, ServerConfig& config)> apply;
};

// In the order of --help, with one for each field of model::WorkerSettings. They live as long as
// the process.
std::span<const Setting> ServerSettings();

// Flags win over variables, those over the file, and that over the defaults. The file is the flag
// `config`, else JOUST_CONFIG. An empty flag counts as absent. A failure names the flag, the
// variable or the key at fault.
Result<ServerConfig> LoadConfig(const std::map<std::string, std::string>& flags,
                                const Environment& env);

// The cards that vLLM may use, given libllama's `gpus`. None if the server has no vLLM.
Result<std::vector<model::Gpu>> FindVllmCards(const ProcessOptions& workers,
                                              std::span<const model::Gpu> gpus);

// Turns the choice of GPUs into those that are there, and adds their memory to a default budget.
Result<> DiscoverGpus(ServerConfig& config);

}  // namespace joust::control
