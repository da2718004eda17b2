#include "control/deploy/kubernetes/dry_run.h"

#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "control/deploy/kubernetes/jobs.h"
#include "control/deploy/kubernetes/worker_objects.h"

namespace joust::control::kubernetes {
namespace {

// A dry run needs no models, and to open the real ones would claim the bucket.
class NoArtifacts final : public storage::Artifacts {
 public:
  Result<> Put(const std::string& name, const Writer&, const std::stop_token&) override {
    return Fail(Code::kUnsupported, "A dry run cannot store {}.", name);
  }
  Result<uint64_t> SizeOf(const std::string& name) override {
    return storage::ArtifactIsGone(name);
  }
  Result<> Verify(const std::string& name, const std::stop_token&) override {
    return storage::ArtifactIsGone(name);
  }
  std::set<std::string> TakeDamaged() override { return {}; }
  Result<Path> Locate(const std::string& name, const std::stop_token&) override {
    return storage::ArtifactIsGone(name);
  }
  Result<std::vector<std::string>> List() override { return {}; }
  Result<> Remove(const std::string&) override { return {}; }
};

struct Permission {
  std::string_view verb;
  Resource resource;
  std::string_view subresource;
};

// Those that no dry run has used.
std::vector<Permission> LaterRights(bool uses_kserve) {
  std::vector<Permission> rights{{"watch", kPods},
                                 {"get", kPods, "log"},
                                 {"create", kSecrets},
                                 {"list", kJobs},
                                 {"patch", kJobs},
                                 {"delete", kJobs},
                                 {"delete", uses_kserve ? kInferenceServices : kDeployments}};
  if (!uses_kserve) rights.push_back({"delete", kServices});
  return rights;
}

// The API server answers a review, and does not store it.
Result<bool> HasRight(const Api& api, const Permission& right) {
  constexpr Resource kReviews{.group = "apis/authorization.k8s.io/v1",
                              .plural = "selfsubjectaccessreviews",
                              .global = true};
  const std::vector<std::string_view> path = Split(right.resource.group, '/');
  Json review;
  review["spec"]["resourceAttributes"] = {{"namespace", api.name_space()},
                                          {"verb", right.verb},
                                          {"group", path.front() == "apis" ? path[1] : ""},
                                          {"resource", right.resource.plural},
                                          {"subresource", right.subresource}};
  const Json answer = JOUST_TRY(api.Create(kReviews, review));
  return BoolOr(Member(answer, "status"), "allowed");
}

}  // namespace

Result<DryRun> DryRunCluster(const Settings& settings, const ProcessOptions& workers,
                             const Environment& env) {
  // No object has this installation's label, so none can be taken for a leftover.
  const auto cluster = JOUST_TRY(Cluster::Open(settings, {}, RandomHex(6), env));
  NoArtifacts none;
  const WorkerObjects objects = JOUST_TRY(WorkerObjects::Open(cluster, {workers}, none));
  JOUST_TRY(OpenJobs(cluster, {}));

  DryRun seen{cluster->api.name_space(), objects.uses_kserve()};
  for (const Permission& right : LaterRights(seen.uses_kserve)) {
    if (JOUST_TRY(HasRight(cluster->api, right))) continue;
    seen.missing_permissions.push_back(fmt::format("{} {}{}{}", right.verb, right.resource.plural,
                                                   right.subresource.empty() ? "" : "/",
                                                   right.subresource));
  }
  return seen;
}

}  // namespace joust::control::kubernetes
