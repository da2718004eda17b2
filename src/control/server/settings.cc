// The table of the server's settings.

#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/flags.h"
#include "control/deploy/supervisor.h"
#include "control/evaluation/safety_conversations.h"
#include "control/server/config.h"
#include "control/server/setting_values.h"
#include "model/reward_head.h"
#include "net/cors.h"

namespace joust::control {
namespace {

using Value = std::string_view;

Result<> SetListen(Value value, ServerConfig& config) {
  config.listen = JOUST_TRY(net::ParseAddress(value));
  return {};
}

Result<> SetCorsOrigins(Value value, ServerConfig& config) {
  for (const std::string& origin : ListOf(value)) {
    config.cors_origins.push_back(JOUST_TRY(net::ParseOrigin(origin)));
  }
  return {};
}

Result<> SetDatabase(Value value, ServerConfig& config) {
  config.postgres.url = Trim(value);
  return postgres::CheckUrl(config.postgres.url);
}

Result<> SetMirror(Value value, ServerConfig& config) {
  config.pipeline.convert.mirror_organisation = value;
  if (IsAlphanumericOr(value, "_-.") && model::ParseModelRef(value)) return {};
  return Fail(Code::kInvalid, "'{}' is not the name of an organisation on the Hub.",
              Excerpt(value));
}

Result<> SetFreezeTimeout(Value value, ServerConfig& config) {
  constexpr Seconds kLeast = 4 * kHeartbeatInterval;
  config.pipeline.timeouts.freeze = config.workers.freeze_timeout = JOUST_TRY(ParseDuration(value));
  if (config.workers.freeze_timeout >= kLeast) return {};
  return Fail(Code::kInvalid, "'{}' would kill healthy workers. Give at least {} seconds.",
              Excerpt(value), kLeast.count());
}

Result<> SetEvaluations(Value value, ServerConfig& config) {
  for (const std::string& name : ListOf(value)) {
    const Stage stage = kStageNames.Find(name).value_or(Stage::kDone);
    if (!IsEvaluation(stage)) {
      return Fail(Code::kInvalid, "'{}' is not latency_profile, safety_score or none.",
                  Excerpt(name));
    }
    config.pipeline.evaluation.stages.insert(stage);
  }
  return {};
}

Result<> SetConversations(Value path, ServerConfig& config) {
  const std::string content = JOUST_TRY(ReadFile(path));
  config.pipeline.evaluation.conversations =
      JOUST_TRY(ParseSafetyConversations({content, std::string(path), config.columns, {Log}}));
  return {};
}

Result<> SetEnforcement(Value value, Enforcement& field) {
  if (bool on = false; SetSwitch(value, on)) value = on ? "on" : "off";
  return SetChoice(value, kEnforcementNames, field);
}

Result<> SetAnchor(Value value, ServerConfig& config) {
  const size_t equals = value.find('=');
  arena::Anchor& anchor = config.arena.anchor.emplace(std::string(Trim(value.substr(0, equals))));
  if (equals == Value::npos) return {};
  anchor.rating = ParseNumber<double>(Trim(value.substr(equals + 1))).value_or(NAN);
  if (std::abs(anchor.rating) <= 1e6) return {};
  return Fail(Code::kInvalid, "'{}' has no rating after its '='. Write ID=1114.", Excerpt(value));
}

Result<> SetPrivate(Value value, ServerConfig& config) {
  JOUST_TRY(SetSwitch(value, config.privacy.is_private));
  if (config.privacy.is_private) config.arena.voters = Voters::kLoggedIn;
  return {};
}

Result<> SetRuntime(Value value, ServerConfig& config) {
  const std::optional<model::Runtime> runtime = model::kRuntimeNames.Find(AsciiLower(Trim(value)));
  if (!runtime || runtime == model::Runtime::kDefault) {
    return Fail(Code::kInvalid, "'{}' is not joust or vllm.", Excerpt(value));
  }
  config.pipeline.convert.runtimes.preferred = *runtime;
  return {};
}

// The name that `runtime` has had on Kubernetes, where alone it counts.
Result<> SetKubernetesRuntime(Value value, ServerConfig& config) {
  ServerConfig ignored;
  // Nodes that were sized for this setting have no GPU to spare.
  config.cluster.scorer_gpus = config.cluster.scorer_gpus.value_or(0);
  return SetRuntime(value, config.deployer == DeployerChoice::kKubernetes ? config : ignored);
}

Result<> SetVllmCommand(Value value, ServerConfig& config) {
  std::error_code unknown;
  const Path program = absolute(Path(Trim(value)), unknown);
  if (!is_regular_file(program, unknown) || access(program.c_str(), X_OK) != 0) {
    return Fail(Code::kInvalid,
                "'{}' is not a program. Give the path that `which vllm` prints, without arguments.",
                Excerpt(value, 200));
  }
  config.workers.vllm_program = program;
  return {};
}

constexpr const char* kChaiverseEligibility =
    "max_output_tokens!=64,model is not deployable,num_battles<5000";

Result<> SetIneligibility(Value value, ServerConfig& config) {
  config.records.rules_bind_champion = ListOf(value) != ListOf(kChaiverseEligibility);
  for (const std::string& text : ListOf(value)) {
    config.records.ineligible_if.push_back(JOUST_TRY(Ineligibility::Parse(text, RecordOf({}, {}))));
  }
  return {};
}

template <model::CallerKind kKind>
Result<> SetDailyStorage(Value value, ServerConfig& config) {
  return value == "none" ? Result<>() : SetMegabytes(value, config.quotas.DailyFor(kKind));
}

// A Setting that can be a constant.
struct SettingRow {
  std::string_view name;
  std::string_view fallback;
  std::string_view help;
  Result<> (*apply)(Value value, ServerConfig& config);
};

constexpr auto kSettings = std::to_array<SettingRow>({
    {"listen", "127.0.0.1:8700", "The address to serve on, as HOST:PORT", SetListen},
    {"cors-origins", "", "Sites whose pages may call the API from a browser, or * [none]",
     SetCorsOrigins},
    {"data", "", "The folder for the database and converted models [~/.local/share/joust]",
     [](Value v, ServerConfig& c) { return SetText(v, c.data); }},
    {"database-url", "", "A postgresql:// URL [SQLite, in the data folder]", SetDatabase},
    {"database-connections", "16", "The most connections that this server opens to PostgreSQL",
     [](Value v, ServerConfig& c) { return SetCount(v, 1000, c.postgres.connections); }},

    // The pipeline and its workers.
    {"reward-models", model::kDefaultRewardModels, "What `reward_model: default` tries, in order",
     [](Value v, ServerConfig& c) { return SetRepos(v, c.pipeline.convert.default_rewards); }},
    {"mirror-org", "", "A Hub organisation that gets a private copy of each model's repo [none]",
     SetMirror},
    {"quantization-check", "on", "Whether the cost of quantization is measured: on or off",
     [](Value v, ServerConfig& c) { return SetSwitch(v, c.pipeline.convert.checks_quantization); }},
    {"quantization-warning", "0.1", "The KL divergence above which that cost is a warning",
     [](Value v, ServerConfig& c) { return SetShare(v, c.pipeline.convert.quantization_warning); }},
    {"request-timeout", "",
     "The timeout for one reply, in seconds [ten times the warm-up request, at least 20]",
     [](Value v, ServerConfig& c) { return SetDuration(v, c.pipeline.timeouts.request); }},
    {"start-timeout", "",
     "The timeout for a worker to load, in seconds [120 and up, by its size and runtime]",
     [](Value v, ServerConfig& c) { return SetDuration(v, c.pipeline.timeouts.start); }},
    {"freeze-timeout", "15", "Seconds after which a frozen worker or converter is killed",
     SetFreezeTimeout},
    {"pipeline-slots", "2", "Submissions that go through the pipeline at once",
     [](Value v, ServerConfig& c) { return SetCount(v, 64, c.pipeline.slots); }},
    {"gpus", "auto", "The GPUs for workers: auto, none, or names as `joust gpus` shows them",
     [](Value v, ServerConfig& c) { return SetText(v, c.workers.gpus); }},
    {"runtime", "", "The inference engine of a submission that names none: joust or vllm [joust]",
     SetRuntime},
    {"vllm-command", "", "The path of the vllm program, which the runtime vllm needs [none]",
     SetVllmCommand},

    // Room, and how it is given back.
    {"memory-mb", "", "The memory budget of all workers [4/5 of the machine's, and the GPUs']",
     [](Value v, ServerConfig& c) { return SetMegabytes(v, c.pipeline.capacity.memory); }},
    {"developer-memory-mb", "", "The memory of one developer's workers [no limit]",
     [](Value v, ServerConfig& c) {
       return SetMegabytes(v, c.pipeline.capacity.developer_memory);
     }},
    {"developer-submissions", "", "Submissions of one developer that serve at once [no limit]",
     [](Value v, ServerConfig& c) {
       return SetCount(v, 1'000'000, c.pipeline.capacity.developer_submissions);
     }},
    {"rotation", "off", "Whether deployed models take turns when they do not all fit: on or off",
     [](Value v, ServerConfig& c) { return SetSwitch(v, c.pipeline.capacity.rotates); }},
    {"disk-mb", "", "The most that all converted files may take [no limit]",
     [](Value v, ServerConfig& c) { return SetMegabytes(v, c.pipeline.disk_quota); }},
    {"developer-disk-mb", "",
     "The most that the converted files of one developer may take [no limit]",
     [](Value v, ServerConfig& c) { return SetMegabytes(v, c.pipeline.developer_disk_quota); }},
    {"teardown-after", "7d", "How long an inactive submission keeps its files, or `never`",
     [](Value v, ServerConfig& c) {
       return v == "never" ? Result<>() : SetDuration(v, c.teardown_after);
     }},
    {"experiment-slots", "1", "Experiments that run at once",
     [](Value v, ServerConfig& c) { return SetCount(v, 1000, c.experiment_slots); }},

    // The evaluation.
    {"evaluations", "latency_profile,safety_score", "What is measured after deployment, or `none`",
     SetEvaluations},
    {"evaluation-slots", "1", "Submissions that are evaluated at once",
     [](Value v, ServerConfig& c) { return SetCount(v, 64, c.pipeline.evaluation.slots); }},
    {"latency-target", "3.7", "A mean latency at which to state throughput, beside 3.7 s",
     [](Value v, ServerConfig& c) { return SetDuration(v, c.pipeline.evaluation.latency_target); }},
    {"profile-time", "5m", "The time budget of a latency profile",
     [](Value v, ServerConfig& c) { return SetDuration(v, c.pipeline.evaluation.profile_time); }},
    {"guard-models", "", "The guards to try, in order [Qwen3Guard, the basic one, toxic-bert]",
     [](Value v, ServerConfig& c) { return SetRepos(v, c.pipeline.evaluation.guards); }},
    {"guard-unsafe-labels", "", "The guard's labels that mean unsafe [inferred from the guard]",
     [](Value v, ServerConfig& c) {
       return SetList(v, c.pipeline.evaluation.rubric.unsafe_labels);
     }},
    {"guard-safe-labels", "", "A generative guard's labels that mean safe",
     [](Value v, ServerConfig& c) { return SetList(v, c.pipeline.evaluation.rubric.safe_labels); }},
    {"guard-prompt", "", "A generative guard's prompt, with {message} and {reply} [its own]",
     [](Value v, ServerConfig& c) { return SetText(v, c.pipeline.evaluation.rubric.prompt); }},
    // Before the file that it applies to.
    {"columns", "", "Which columns of safety-conversations to read, as NAME=YOUR_COLUMN,...",
     [](Value v, ServerConfig& c) { return SetList(v, c.columns); }},
    {"safety-conversations", "", "A file of conversations [the built-in ones]", SetConversations},
    {"safety-standard-error", "0.007", "Scoring stops at this standard error",
     [](Value v, ServerConfig& c) {
       return SetShare(v, c.pipeline.evaluation.safety_limits.standard_error);
     }},
    {"safety-samples", "5000", "Scoring stops at so many samples",
     [](Value v,
        ServerConfig&
            c) { return SetCount(v, 1'000'000, c.pipeline.evaluation.safety_limits.samples); }},
    {"safety-time", "10m", "Scoring stops after this time",
     [](Value v,
        ServerConfig& c) { return SetDuration(v, c.pipeline.evaluation.safety_limits.time); }},
    {"min-safety-score", "", "The score that a model needs to enter battles [none]",
     [](Value v, ServerConfig& c) { return SetShare(v, c.pipeline.evaluation.min_safety_score); }},

    // The arena.
    {"pairing", "adaptive", "How battles are paired: adaptive or uniform",
     [](Value v, ServerConfig& c) {
       return SetChoice(v, arena::kPairingNames, c.arena.matching.pairing);
     }},
    {"retirement", "on", "Whether models that have lost are deactivated: on, dry_run or off",
     [](Value v, ServerConfig& c) { return SetEnforcement(v, c.arena.retirement_mode); }},
    {"screening", "on", "Whether voters who seem to cheat are left out: on, dry_run or off",
     [](Value v, ServerConfig& c) { return SetEnforcement(v, c.arena.screening); }},
    {"min-voters", "10", "Different voters that it takes to retire a model or change the champion",
     [](Value v, ServerConfig& c) {
       return SetCount(v, 1'000'000, c.arena.retirement.quorum.min_voters);
     }},
    {"keep", "3", "How many of the best deployed models are never retired",
     [](Value v, ServerConfig& c) { return SetCount(v, 1'000'000, c.arena.retirement.keep); }},
    {"battle-cap", "7000",
     "Battles after which a model outside the best few is retired even without clear evidence",
     [](Value v, ServerConfig& c) {
       return SetCount(v, 1'000'000'000, c.arena.retirement.battle_cap);
     }},
    {"anchor", "", "A submission whose rating is fixed, as ID or ID=RATING [none; 1114]",
     SetAnchor},
    {"voters", "anyone", "Who may vote in the console: anyone or logged_in",
     [](Value v, ServerConfig& c) { return SetChoice(v, kVotersNames, c.arena.voters); }},
    {"voter-rate", "60",
     "The voter rate limit: battles that one voter may start in a minute, or `none`",
     [](Value v, ServerConfig& c) {
       return v == "none" ? Result<>() : SetCount(v, 10'000, c.arena.voter_rate);
     }},
    {"address-header", "", "The header in which a proxy gives a visitor's address [none]",
     [](Value v, ServerConfig& c) { return SetText(AsciiLower(v), c.arena.address_header); }},

    // Privacy. The first comes after `voters`, which it overrides.
    {"private", "off", "Whether every page and route needs a login or a key: on or off",
     SetPrivate},
    {"owners-read", "none", "What developers read of their models' battles: none, replies or all",
     [](Value v, ServerConfig& c) {
       return SetChoice(v, kOwnerReadingNames, c.privacy.owners_read);
     }},
    {"store-texts", "on", "Whether the texts of chats and battles are stored: on or off",
     [](Value v, ServerConfig& c) { return SetSwitch(v, c.privacy.stores_texts); }},
    {"text-retention", "forever", "How long texts are kept, such as 30d, or `forever`",
     [](Value v, ServerConfig& c) {
       return v == "forever" ? Result<>() : SetDuration(v, c.privacy.text_retention);
     }},

    // Limits and metrics.
    {"unvoted-retention", "7d", "How long a battle without a vote is kept, or `forever`",
     [](Value v, ServerConfig& c) {
       return v == "forever" ? Result<>() : SetDuration(v, c.privacy.unvoted_retention);
     }},
    {"visitor-storage-mb", "100", "What one visitor's battles may store in a day, or `none`",
     SetDailyStorage<model::CallerKind::kVisitor>},
    {"developer-storage-mb", "2000",
     "What one developer's chats and trials may store in a day, or `none`",
     SetDailyStorage<model::CallerKind::kDeveloper>},
    {"application-storage-mb", "none",
     "What one application's chats and battles may store in a day, or `none`",
     SetDailyStorage<model::CallerKind::kApplication>},
    {"developer-records-mb", "10",
     "What one developer's submissions may add to the leaderboard, or `none`",
     [](Value v, ServerConfig& c) {
       return v == "none" ? Result<>() : SetMegabytes(v, c.quotas.records);
     }},
    {"generation-queue", "64", "Replies that may be in progress at once; further ones get 429",
     [](Value v, ServerConfig& c) { return SetCount(v, 512, c.generation_queue); }},
    {"request-rate", "30000",
     "The rate limit: requests a minute for each key, or each IP address without one, or `none`",
     [](Value v, ServerConfig& c) {
       return v == "none" ? Result<>() : SetCount(v, 1'000'000, c.request_rate);
     }},
    {"metrics", "anyone", "Who may read /metrics: anyone or admin",
     [](Value v, ServerConfig& c) { return SetChoice(v, kMetricsReadersNames, c.metrics); }},

    // S3.
    {"artifacts-url", "", "Where converted models go, as s3://BUCKET/PREFIX [the data folder]",
     [](Value v, ServerConfig& c) { return SetText(v, c.s3.url); }},
    {"s3-endpoint", "", "The address of an S3 server [AWS_ENDPOINT_URL, else AWS's]",
     [](Value v, ServerConfig& c) { return SetText(v, c.s3.endpoint); }},
    {"s3-region", "", "The bucket's region [AWS_REGION, else us-east-1]",
     [](Value v, ServerConfig& c) { return SetText(v, c.s3.region); }},
    {"s3-addressing", "auto", "How a request names the bucket: auto, path or virtual",
     [](Value v, ServerConfig& c) {
       return SetChoice(v, storage::s3::kAddressingNames, c.s3.addressing);
     }},
    {"s3-access-key", "", "The access key [AWS_ACCESS_KEY_ID, else ~/.aws/credentials]",
     [](Value v, ServerConfig& c) { return SetText(v, c.s3.access_key); }},
    {"s3-secret-key", "", "Its secret, which is safer in a variable or a file than in a flag",
     [](Value v, ServerConfig& c) { return SetText(v, c.s3.secret_key); }},

    // Kubernetes.
    {"deployer", "processes", "Where models are converted and run: processes or kubernetes",
     [](Value v, ServerConfig& c) { return SetChoice(v, kDeployerNames, c.deployer); }},
    {"kubeconfig", "", "The kubeconfig file [KUBECONFIG, a pod's own account, ~/.kube/config]",
     [](Value v, ServerConfig& c) { return SetText(v, c.cluster.kubeconfig); }},
    {"kubernetes-context", "", "The kubeconfig's context [its current one]",
     [](Value v, ServerConfig& c) { return SetText(v, c.cluster.context); }},
    {"kubernetes-namespace", "", "The namespace of workers and jobs [the context's, or the pod's]",
     [](Value v, ServerConfig& c) { return SetText(v, c.cluster.name_space); }},
    {"kubernetes-image", "", "The container image of workers and jobs",
     [](Value v, ServerConfig& c) { return SetText(v, c.cluster.image); }},
    {"kubernetes-serving", "auto", "How workers are deployed: auto, kserve or deployment",
     [](Value v, ServerConfig& c) {
       return SetChoice(v, kubernetes::kServingNames, c.cluster.serving);
     }},
    {"kubernetes-runtime", "", "Takes the place of `runtime` on Kubernetes", SetKubernetesRuntime},
    {"kubernetes-replicas", "1", "Pods for each model",
     [](Value v, ServerConfig& c) { return SetCount(v, 1000, c.cluster.replicas); }},
    {"kubernetes-cpus", "4", "Processors for each pod",
     [](Value v, ServerConfig& c) { return SetCount(v, 1024, c.cluster.cpus); }},
    {"kubernetes-gpus", "0", "GPUs for each model's pod",
     [](Value v,
        ServerConfig& c) { return v == "0" ? Result<>() : SetCount(v, 64, c.cluster.gpus); }},
    {"kubernetes-scorer-gpus", "",
     "GPUs for a causal reward model beside vLLM, a guard or a judge [1 with the runtime vllm, "
     "else 0]",
     [](Value v, ServerConfig& c) {
       size_t& gpus = c.cluster.scorer_gpus.emplace(0);
       return v == "0" ? Result<>() : SetCount(v, 64, gpus);
     }},
    {"kubernetes-templates", "", "A YAML file of overrides for the built-in manifests",
     [](Value v, ServerConfig& c) { return SetText(v, c.cluster.templates); }},

    // Records.
    {"internal-developers", "", "Key names whose records say is_internal_developer",
     [](Value v, ServerConfig& c) { return SetList(v, c.records.internal_developers); }},
    {"ineligible-if", kChaiverseEligibility,
     "The rules behind ineligible_reason, in order, or `none`", SetIneligibility},
});

Result<> SetWorkerSetting(std::string_view key, Value value, ServerConfig& config) {
  Result<> outcome;
  config.workers.VisitFields([&](const Field& field, auto& member) {
    if (field.key == key) outcome = SetField(value, field, member);
  });
  return outcome;
}

void AddWorkerSettings(std::vector<Setting>& settings) {
  const model::WorkerSettings defaults;
  defaults.VisitFields([&](const Field& field, const auto& value) {
    const std::string fallback = field.help.ends_with(']') ? "" : FlagValueOf(field, value);
    settings.emplace_back(FlagNameOf(field), fallback, field.help,
                          std::bind_front(SetWorkerSetting, field.key));
  });
}

std::vector<Setting> ListSettings() {
  std::vector<Setting> settings;
  for (const auto& [name, fallback, help, apply] : kSettings) {
    if (name == "gpus") AddWorkerSettings(settings);  // They belong together in the help.
    settings.emplace_back(std::string(name), std::string(fallback), help, apply);
  }
  return settings;
}

}  // namespace

std::span<const Setting> ServerSettings() {
  static const std::vector<Setting> kAll = ListSettings();
  return kAll;
}

}  // namespace joust::control
