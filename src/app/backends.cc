#include "app/backends.h"

#include "artifacts/folder.h"
#include "artifacts/s3.h"
#include "base/hash.h"
#include "hub/config.h"
#include "kubernetes/cluster.h"
#include "kubernetes/jobs.h"
#include "kubernetes/workers.h"

namespace joust {

std::string InstallationOf(const std::string& salt) {
  return Sha256(salt + "/installation").substr(0, 12);
}

Result<Backends> OpenBackends(const ServerConfig& config, const std::string& salt,
                              const Environment& env) {
  const std::string installation = InstallationOf(salt);
  Backends backends;
  s3::Config bucket;
  if (config.s3.url.empty()) {
    backends.artifacts = JOUST_TRY(OpenFolderArtifacts(config.data / "artifacts"));
  } else {
    bucket = JOUST_TRY(s3::Configure(config.s3, env));
    backends.artifacts =
        JOUST_TRY(OpenS3Artifacts({bucket, config.data / "s3-cache", installation}));
  }
  if (config.deployer == DeployerChoice::kProcesses) {
    backends.deployer = MakeProcessDeployer(config.workers, *backends.artifacts);
    return backends;
  }

  const auto cluster =
      JOUST_TRY(kubernetes::Cluster::Open(config.cluster, bucket, installation, env));
  const hub::Config hub = hub::ConfigFrom(env);
  backends.deployer =
      JOUST_TRY(kubernetes::OpenDeployer(cluster, {config.workers, salt}, *backends.artifacts));
  backends.remote_jobs = JOUST_TRY(kubernetes::OpenJobs(
      cluster, {.variables = {{"HF_ENDPOINT", hub.endpoint}, {"HF_TOKEN", hub.token}}}));
  return backends;
}

}  // namespace joust
