// The objects that make up one worker: a Deployment and a Service, or an InferenceService.
#pragma once

#include <vector>

#include "control/deploy/deployer.h"
#include "control/deploy/kubernetes/cluster.h"
#include "control/deploy/kubernetes/workers.h"
#include "storage/artifacts/artifacts.h"

namespace joust::control::kubernetes {

inline constexpr const char* kWorkerLabel = "joust/worker";
// Tells the pods of a worker from those of the one that it replaced.
inline constexpr const char* kRunLabel = "joust/run";
// Workers outlive the server. Raise the version when the server sends what older ones refuse.
inline constexpr const char* kProtocolLabel = "joust/protocol";
inline constexpr const char* kProtocolVersion = "2";

// KServe accepts a longer name than it can make a host name of, and then never starts the service.
Result<std::string> InferenceServiceName(const std::string& wanted, const std::string& name_space);

// The object that owns a worker's others.
struct WorkerObject {
  Resource resource;
  Json json;
};

// Thread-safe.
class WorkerObjects {
 public:
  // Finds out whether KServe is there, and fails if the cluster would refuse our workers.
  static Result<WorkerObjects> Open(std::shared_ptr<const Cluster> cluster, WorkerOptions options,
                                    storage::Artifacts& artifacts);

  const Cluster& cluster() const { return *cluster_; }
  storage::Artifacts& artifacts() const { return *artifacts_; }
  bool uses_kserve() const { return uses_kserve_; }
  std::string TokenOf(const std::string& worker) const;
  std::string_view container() const;

  // Of both kinds, since the server may have been set to the other before.
  Result<std::vector<WorkerObject>> List() const;
  Result<> Create(const WorkerSpec& spec) const;  // Succeeds if another server was quicker.
  Result<> Delete(const WorkerObject& object) const;

 private:
  struct Manifests;

  WorkerObjects(std::shared_ptr<const Cluster> cluster, WorkerOptions options,
                storage::Artifacts& artifacts)
      : cluster_(std::move(cluster)), options_(std::move(options)), artifacts_(&artifacts) {}

  const Resource& resource() const { return uses_kserve_ ? kInferenceServices : kDeployments; }
  Result<Manifests> Render(const WorkerSpec& spec, uint64_t file_bytes) const;
  Result<> CreateDependents(const Json& owner, const Manifests& manifests) const;

  std::shared_ptr<const Cluster> cluster_;
  WorkerOptions options_;
  storage::Artifacts* artifacts_;
  bool uses_kserve_ = false;
  std::vector<Resource> listed_;
};

}  // namespace joust::control::kubernetes
