#include "control/deploy/kubernetes/worker_objects.h"

#include "base/hash.h"
#include "control/deploy/kubernetes/pods.h"
#include "control/deploy/placement.h"
#include "control/deploy/remote_runner.h"
#include "model/vllm.h"

namespace joust::control::kubernetes {
namespace {

std::vector<std::string> InputsOf(const Weights& weights) {
  std::vector names{weights.model, weights.reward, weights.guard, weights.judge};
  std::erase(names, "");
  return names;
}

constexpr const char* kUnpacked = "checkpoint";  // A folder, as in vllm.yaml.

// Those of the container that runs our worker.
size_t GpusOfWorker(const WorkerSpec& spec, const Settings& settings) {
  const bool runs_the_model = !spec.weights.model.empty() && !spec.weights.on_vllm();
  if (runs_the_model) return settings.gpus;
  if (spec.scorer_memory == 0) return 0;
  return settings.scorer_gpus.value_or(spec.weights.on_vllm() ? 1 : 0);
}

// It holds a tokenizer and any reward model, and adapters pass through it.
uint64_t WorkerMemoryBesideVllm(const WorkerSpec& spec) {
  constexpr uint64_t kSlack = uint64_t{2} << 30;
  return kSlack + (spec.vllm ? spec.memory - VllmShareOf(*spec.vllm, 1) : 0);
}

// The pod has its GPUs to itself, so the cache gets all that the weights leave.
void AddVllmValues(const Weights& weights, size_t gpus, Json& values) {
  constexpr double kWholeCard = 0.9;
  constexpr uint16_t kPort = 8000;
  values["checkpoint"] = weights.model;
  values["model"] = kUnpacked;
  values["vllm_arguments"] =
      model::VllmArguments({weights.vllm_context, weights.vllm_quantization, gpus, kWholeCard, 0,
                            weights.vllm_takes_adapters},
                           kPort);
  values["worker_gpus"] = std::exchange(values["gpus"], std::to_string(gpus));
}

}  // namespace

struct WorkerObjects::Manifests {
  Json values;
  TextMap variables;
  Json owner;
  Json service;  // KServe makes its own.
};

Result<std::string> InferenceServiceName(const std::string& wanted, const std::string& name_space) {
  constexpr size_t kTogether = 63 - std::string_view("-predictor-").size();
  constexpr size_t kShortest = 12;
  if (wanted.size() + name_space.size() <= kTogether) return wanted;
  if (name_space.size() + kShortest > kTogether) {
    return Fail(Code::kInvalid,
                "KServe cannot make host names in a namespace of more than {} characters. Choose "
                "a shorter one, or set kubernetes_serving to deployment.",
                kTogether - kShortest);
  }
  return wanted.substr(0, kTogether - name_space.size() - (kShortest - 1)) +
         Sha256(wanted).substr(0, kShortest - 1);
}

Result<WorkerObjects> WorkerObjects::Open(std::shared_ptr<const Cluster> cluster,
                                          WorkerOptions options, storage::Artifacts& artifacts) {
  WorkerObjects objects(std::move(cluster), std::move(options), artifacts);
  const Api& api = objects.cluster().api;
  const std::string ours = objects.cluster().Selector(kWorkerLabel);
  const auto is_open_to_us = [&](const Resource& resource) -> Result<bool> {
    const Result<Json> list = api.List(resource, ours);
    if (list) objects.listed_.push_back(resource);
    if (list || list.error().code == Code::kNotFound || list.error().code == Code::kForbidden) {
      return list.has_value();
    }
    return std::unexpected(list.error());
  };
  JOUST_TRY(api.List(kPods, ours));
  JOUST_TRY(is_open_to_us(kDeployments));
  const bool has_kserve = JOUST_TRY(is_open_to_us(kInferenceServices));
  const Serving serving = objects.cluster().settings.serving;
  objects.uses_kserve_ = serving == Serving::kAuto ? has_kserve : serving == Serving::kKServe;
  JOUST_TRY(api.List(objects.resource(), ours));

  const Manifests sample = JOUST_TRY(objects.Render(SpecFor({"dry-run.gguf"}), 0));
  JOUST_TRY(api.CreateDryRun(objects.resource(), sample.owner));
  if (!objects.uses_kserve_) JOUST_TRY(api.CreateDryRun(kServices, sample.service));
  if (objects.cluster().settings.gpus > 0) {
    const WorkerSpec on_vllm = SpecFor({.model = "dry-run.safetensors", .vllm_context = 1});
    JOUST_TRY(api.CreateDryRun(objects.resource(), JOUST_TRY(objects.Render(on_vllm, 0)).owner));
  }
  return objects;
}

std::string WorkerObjects::TokenOf(const std::string& worker) const {
  return Sha256(fmt::format("{}/worker/{}", options_.secret, worker)).substr(0, 48);
}

std::string_view WorkerObjects::container() const {
  return uses_kserve_ ? kKServeContainer : kWorkerContainer;
}

Result<WorkerObjects::Manifests> WorkerObjects::Render(const WorkerSpec& spec,
                                                       uint64_t file_bytes) const {
  constexpr uint64_t kOverhead = uint64_t{1} << 30;
  const Settings& settings = cluster_->settings;
  const bool on_vllm = spec.weights.on_vllm();

  ProcessOptions process = options_.process;
  process.threads = settings.cpus;
  process.traffic_lock.clear();
  Command command = JOUST_TRY(WorkerCommand(spec, process, [](const std::string& artifact) {
    const Path work(RemoteCommand::kWorkFolder);
    return model::IsCheckpointName(artifact) ? work / kUnpacked / model::kUnpackedTokenizer
                                             : work / artifact;
  }));
  if (!spec.weights.model.empty()) {
    // They live on the slack in the pod's memory, whose limit cannot follow them.
    const uint64_t for_adapters = (file_bytes + kOverhead) / 2;
    command.arguments.insert(command.arguments.end(),
                             {"--scratch", Path(RemoteCommand::kWorkFolder) / "adapters",
                              "--adapter-bytes", std::to_string(for_adapters)});
  }
  command.variables["JOUST_WORKER_TOKEN"] = TokenOf(spec.name);
  if (on_vllm) {
    command.variables["VLLM_API_KEY"] = command.variables["JOUST_UPSTREAM_KEY"] =
        TokenOf(spec.name + "/vllm");
  }

  std::string name = fmt::format("joust-{}-{}", spec.name, cluster_->installation.substr(0, 6));
  if (uses_kserve_) name = JOUST_TRY(InferenceServiceName(name, cluster_->api.name_space()));
  Json values = cluster_->Values(
      name,
      {{kWorkerLabel, spec.name}, {kRunLabel, RandomHex(4)}, {kProtocolLabel, kProtocolVersion}},
      std::move(command.arguments), file_bytes * 3 / 2 + process.cache_bytes + kOverhead,
      file_bytes);
  values["inputs"] = InputsOf(spec.weights);
  values["model"] = spec.weights.model;
  values["gpus"] = std::to_string(GpusOfWorker(spec, settings));
  if (on_vllm) AddVllmValues(spec.weights, settings.gpus, values);
  values["worker_memory"] = Mebibytes(WorkerMemoryBesideVllm(spec));
  values["replicas"] =
      spec.weights.guard.empty() && spec.weights.judge.empty() ? settings.replicas : 1;

  const Templates& templates = cluster_->templates;
  Json pod = templates.Render("workerPod", values, on_vllm);
  if (!uses_kserve_) {
    values["pod"] = std::move(pod);
    return Manifests{values, std::move(command.variables), templates.Render("deployment", values),
                     templates.Render("service", values)};
  }
  for (Json& each : pod["containers"]) {
    if (StringOr(each, "name") == kWorkerContainer) each["name"] = kKServeContainer;
  }
  Json service{{"spec", {{"predictor", std::move(pod)}}}};
  Overlay(service, templates.Render("inferenceService", values));
  return Manifests{values, std::move(command.variables), std::move(service)};
}

Result<std::vector<WorkerObject>> WorkerObjects::List() const {
  std::vector<WorkerObject> objects;
  for (const Resource& resource : listed_) {
    for (Json& json : JOUST_TRY(cluster_->api.List(resource, cluster_->Selector(kWorkerLabel)))) {
      // KServe hands our labels down to the Deployments that it makes.
      if (IsBeingDeleted(json) || !At(json, {"metadata", "ownerReferences"}).empty()) continue;
      objects.emplace_back(resource, std::move(json));
    }
  }
  return objects;
}

Result<> WorkerObjects::Create(const WorkerSpec& spec) const {
  uint64_t file_bytes = 0;
  for (const std::string& name : InputsOf(spec.weights)) {
    file_bytes += JOUST_TRY(artifacts_->SizeOf(name));
  }
  const Manifests manifests = JOUST_TRY(Render(spec, file_bytes));
  const Result<Json> owner = cluster_->api.Create(resource(), manifests.owner);
  if (!owner) {
    if (owner.error().code == Code::kConflict) return {};
    return std::unexpected(owner.error());
  }
  Result<> outcome = CreateDependents(*owner, manifests);
  if (!outcome) LogIfFailed(Delete({resource(), *owner}));
  return outcome;
}

Result<> WorkerObjects::CreateDependents(const Json& owner, const Manifests& manifests) const {
  JOUST_TRY(cluster_->CreateSecrets(owner, manifests.values, {{"env", manifests.variables}}));
  if (uses_kserve_) return {};
  // That of the worker's last run may still be waiting for the garbage collector.
  JOUST_TRY(cluster_->api.Delete(kServices, NameOf(manifests.service)));
  JOUST_TRY(cluster_->api.Create(kServices, OwnedBy(owner, manifests.service)));
  return {};
}

Result<> WorkerObjects::Delete(const WorkerObject& object) const {
  return cluster_->api.Delete(object.resource, NameOf(object.json), UidOf(object.json));
}

}  // namespace joust::control::kubernetes
