#include "control/deploy/kubernetes/cluster.h"

#include "base/hash.h"
#include "base/text.h"

namespace joust::control::kubernetes {
namespace {

constexpr const char* kInstallationLabel = "joust/installation";

}  // namespace

Result<std::shared_ptr<const Cluster>> Cluster::Open(const Settings& settings,
                                                     storage::s3::Config bucket,
                                                     std::string installation,
                                                     const Environment& env) {
  if (settings.image.empty()) {
    return Fail(Code::kInvalid, "Pods need an image. Set kubernetes_image to one of this version.");
  }
  Access access = JOUST_TRY(FindAccess(settings, env));
  Templates templates = JOUST_TRY(Templates::Load(settings.templates));
  return std::make_shared<const Cluster>(settings, Api(std::move(access)), std::move(templates),
                                         std::move(bucket), std::move(installation));
}

std::string Cluster::Selector(std::string_view label) const {
  return fmt::format("{}={},{}", kInstallationLabel, installation, label);
}

Json Cluster::Values(const std::string& name, const TextMap& labels,
                     std::vector<std::string> arguments, uint64_t memory, uint64_t disk) const {
  // Else the kubelet would put a secret in the place of a "$(HF_TOKEN)" in someone's file name.
  for (std::string& argument : arguments) argument = ReplaceAll(argument, "$", "$$");
  Json values{{"name", name},
              {"labels", labels},
              {"secrets", fmt::format("{}-{}", name, RandomHex(3))},
              {"image", settings.image},
              {"arguments", std::move(arguments)},
              {"cpus", std::to_string(settings.cpus)},
              {"memory", Mebibytes(memory)},
              {"disk", Mebibytes(disk)}};
  values["labels"][kInstallationLabel] = installation;
  values["labels"]["app.kubernetes.io/managed-by"] = "joust";
  return values;
}

Result<> Cluster::CreateSecrets(const Json& owner, const Json& values,
                                std::map<std::string, TextMap> others) const {
  others["s3"] = JOUST_TRY(storage::s3::VariablesOf(bucket));
  for (const auto& [suffix, data] : others) {
    const std::string name = fmt::format("{}-{}", StringOr(values, "secrets"), suffix);
    const Json secret{{"metadata", {{"name", name}, {"labels", Member(values, "labels")}}},
                      {"immutable", true},
                      {"stringData", data}};
    JOUST_TRY(api.Create(kSecrets, OwnedBy(owner, secret)));
  }
  return {};
}

std::string Mebibytes(uint64_t bytes) { return fmt::format("{}Mi", (bytes >> 20) + 1); }

Json OwnedBy(const Json& owner, Json object) {
  object["metadata"]["ownerReferences"].push_back({{"apiVersion", Member(owner, "apiVersion")},
                                                   {"kind", Member(owner, "kind")},
                                                   {"name", NameOf(owner)},
                                                   {"uid", UidOf(owner)}});
  return object;
}

}  // namespace joust::control::kubernetes
