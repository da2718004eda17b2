#include "control/server/config.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/flags.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "control/deploy/gpu_ledger.h"
#include "control/deploy/nvidia_cards.h"
#include "control/evaluation/safety_conversations.h"
#include "storage/hub/config.h"
#include "wire/fields.h"
#include "wire/settings_file.h"

namespace joust::control {
namespace {

// A file's value, as it would be typed after a flag.
std::string AsTyped(const Json& value) {
  std::vector<std::string> items;
  for (const Json& item : value)
    items.push_back(item.is_string() ? item.get<std::string>() : DumpJson(item));
  return fmt::format("{}", fmt::join(items, ","));
}

std::string FileKeyOf(const Setting& setting) { return ReplaceAll(setting.name, "-", "_"); }

Result<Json> ReadConfigFile(const std::string& path) {
  if (path.empty()) return Json();
  std::vector<std::string> keys;
  for (const Setting& setting : ServerSettings()) keys.push_back(FileKeyOf(setting));
  Json file = JOUST_TRY(wire::ReadSettingsFile(path, keys));
  for (const std::string& key : keys) {
    if (!Member(file, key).is_object()) continue;
    return Fail(Code::kInvalid,
                "In {}, {} is a map. Give one value or a list, and put a text that starts with a "
                "brace in quotes.",
                path, key);
  }
  return file;
}

Result<> CompleteRuntimes(ServerConfig& config) {
  RuntimePolicy& runtimes = config.pipeline.convert.runtimes;
  const bool prefers_vllm = runtimes.preferred == model::Runtime::kVllm;
  if (config.deployer == DeployerChoice::kProcesses) {
    runtimes.has_vllm = !config.workers.vllm_program.empty();
    if (runtimes.has_vllm || !prefers_vllm) return {};
    return Fail(Code::kInvalid,
                "runtime is vllm, so set vllm_command to the path of that program.");
  }
  kubernetes::Settings& cluster = config.cluster;
  config.pipeline.capacity.vllm_has_gpus = runtimes.has_vllm = cluster.gpus > 0;
  if (prefers_vllm && !cluster.scorer_gpus) cluster.scorer_gpus = 1;
  if (runtimes.has_vllm || !prefers_vllm) return {};
  return Fail(Code::kInvalid, "vLLM needs a GPU. Set kubernetes_gpus to 1 or more.");
}

void NoteRoomOnCards(std::span<const model::Gpu> gpus, std::vector<model::Gpu> vllm_cards,
                     Capacity& capacity) {
  for (const model::Gpu& gpu : gpus)
    capacity.largest_gpu = std::max(capacity.largest_gpu.value_or(0), gpu.room());
  SetRoomAsideForGuard(vllm_cards);
  for (const model::Gpu& card : vllm_cards) {
    capacity.largest_vllm_card = std::max(capacity.largest_vllm_card.value_or(0), card.free);
    capacity.vllm_cards = capacity.vllm_cards.value_or(0) + card.free;
  }
}

// Fills in what follows from the settings, and checks them against each other.
Result<> Complete(ServerConfig& config, const Environment& env) {
  config.workers.traffic_lock = config.data / "traffic.lock";
  PipelineOptions& pipeline = config.pipeline;
  pipeline.worker_program = config.workers.program;
  pipeline.scratch = config.data / "joust-downloads.tmp" / RandomHex(4);
  config.workers.scratch = pipeline.scratch;
  pipeline.private_folders = {config.data, storage::hub::ConfigFrom(env).cache,
                              pipeline.worker_program.parent_path()};
  pipeline.capacity.cache_limit = config.workers.cache_bytes;
  pipeline.capacity.prefix_cache_limit = config.workers.prefix_cache_bytes;
  const bool on_cluster = config.deployer == DeployerChoice::kKubernetes;
  pipeline.timeouts.pulls_images = on_cluster;
  JOUST_TRY(CompleteRuntimes(config));
  // A pod's reward model stays on its model's GPU, unless it may have one to itself.
  pipeline.capacity.shares_rewards =
      !on_cluster || config.cluster.gpus == 0 || config.cluster.scorer_gpus.value_or(0) > 0;
  if (!on_cluster) pipeline.capacity.scope.server = RandomHex(8);
  if (on_cluster && config.s3.url.empty()) {
    return Fail(Code::kInvalid, "Pods get their models from S3. Set artifacts_url to a bucket.");
  }
  if (!pipeline.capacity.memory && !on_cluster) {
    pipeline.capacity.memory = config.workers.host_memory = UsableMemory() / 5 * 4;
  }

  config.arena.matching.keep = config.arena.retirement.keep;

  EvaluationOptions& evaluation = pipeline.evaluation;
  if (evaluation.guards.empty())
    evaluation.guards.assign(model::kDefaultGuards.begin(), model::kDefaultGuards.end());
  if (evaluation.conversations.empty() && !config.columns.empty()) {
    return Fail(Code::kInvalid,
                "columns is set, but there is no file for it. Set safety_conversations too.");
  }
  if (evaluation.conversations.empty())
    evaluation.conversations = JOUST_TRY(DefaultConversations());
  if (evaluation.min_safety_score && !evaluation.stages.contains(Stage::kSafetyScore)) {
    return Fail(Code::kInvalid,
                "With min_safety_score set, no model could ever battle, as `evaluations` lacks "
                "safety_score. Add it, or remove the threshold.");
  }
  return {};
}

}  // namespace

Result<ServerConfig> LoadConfig(const std::map<std::string, std::string>& flags,
                                const Environment& env) {
  struct Given {
    std::string value;
    std::string origin;
  };
  const auto outside_file = [&](std::string_view name) -> Given {
    const auto flag = flags.find(std::string(name));
    if (flag != flags.end() && !flag->second.empty()) return {flag->second, "--" + flag->first};
    return {env(VariableOf(name)).value_or(""), VariableOf(name)};
  };
  const std::string path = outside_file("config").value;
  const Json file = JOUST_TRY(ReadConfigFile(path));
  wire::Fields fields(file);

  ServerConfig config{.file = path,
                      .data = UserFolder(env, "XDG_DATA_HOME", ".local/share") / "joust"};
  config.workers.program = SiblingProgram("joust-worker");
  config.workers.threads = UsableProcessors();
  for (const Setting& setting : ServerSettings()) {
    const std::string key = FileKeyOf(setting);
    const Given in_file{AsTyped(fields.Take(key)), fmt::format("{} in {}", key, path)};
    if (fields.Take(key) == Json::array()) {
      Log(Level::kWarning,
          fmt::format("{} is [], which leaves it at its default. For an empty list, write none.",
                      in_file.origin));
    }
    Given given = outside_file(setting.name);
    if (given.value.empty()) given = in_file;
    if (setting.name == "cache-mb") config.has_default_cache = given.value.empty();
    if (given.value.empty()) given.value = setting.fallback;
    if (given.value.empty()) continue;
    // No shell has expanded a path from the file.
    if (given.value.starts_with("~/")) given.value.replace(0, 1, env("HOME").value_or("~"));
    if (const Result<> applied = setting.apply(given.value, config); !applied) {
      return Fail(applied.error().code, "{}: {}", given.origin, applied.error().message);
    }
  }
  fields.RejectUnread();
  if (const Result<> known = fields.Check(); !known) {
    return Fail(Code::kInvalid, "In {}, {}", path, known.error().message);
  }

  std::error_code no_working_folder;
  config.data = absolute(config.data, no_working_folder);
  JOUST_TRY(Complete(config, env));
  return config;
}

Result<std::vector<model::Gpu>> FindVllmCards(const ProcessOptions& workers,
                                              std::span<const model::Gpu> gpus) {
  if (workers.vllm_program.empty() || workers.gpus == model::kNoGpus)
    return std::vector<model::Gpu>();
  return MatchCards(JOUST_TRY(ListNvidiaCards(GetEnv)), workers.gpus, gpus);
}

Result<> DiscoverGpus(ServerConfig& config) {
  if (config.deployer == DeployerChoice::kKubernetes) return {};  // Each pod looks for its own.
  ProcessOptions& workers = config.workers;
  Capacity& capacity = config.pipeline.capacity;
  if (workers.backend == model::BackendChoice::kCpu) workers.gpus = model::kNoGpus;
  std::vector<model::Gpu> gpus = JOUST_TRY(ProbeGpus(workers.program, workers.gpus));
  const Result<std::vector<model::Gpu>> cards = FindVllmCards(workers, gpus);
  if (!cards) Log(Level::kWarning, "vLLM gets no GPU. " + cards.error().message);
  workers.vllm_cards = cards.value_or(std::vector<model::Gpu>());
  workers.gpus = model::ChoiceOf(gpus);
  capacity.has_gpus = !gpus.empty();
  capacity.vllm_has_gpus = !workers.vllm_cards.empty();
  if (capacity.vllm_has_gpus && !capacity.has_gpus)
    Log(Level::kWarning, std::string(kCardsNeedABackend));
  NoteRoomOnCards(gpus, workers.vllm_cards, capacity);
  for (const model::Gpu& card : workers.vllm_cards) {
    if (!card.is_open_to_libllama()) gpus.push_back(card);
  }
  if (gpus.empty()) {
    workers.host_memory.reset();  // The budget says it all.
    return {};
  }
  Log(Level::kInfo, fmt::format("Workers are placed on {}.", Describe(gpus)));
  if (workers.host_memory) capacity.memory = *workers.host_memory + BudgetOf(gpus);
  if (config.has_default_cache) capacity.cache_limit = workers.cache_bytes = model::kGpuCacheLimit;
  return {};
}

}  // namespace joust::control
