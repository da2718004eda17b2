#include "control/server/backends.h"

#include "base/hash.h"
#include "control/deploy/kubernetes/cluster.h"
#include "control/deploy/kubernetes/jobs.h"
#include "control/deploy/kubernetes/workers.h"
#include "storage/artifacts/folder.h"
#include "storage/artifacts/s3.h"
#include "storage/hub/config.h"

namespace joust::control {

std::string InstallationOf(const std::string& salt) {
  return Sha256(salt + "/installation").substr(0, 12);
}

Result<std::unique_ptr<storage::Artifacts>> OpenArtifacts(const ServerConfig& config,
                                                          const std::string& salt,
                                                          const Environment& env) {
  if (config.s3.url.empty()) return storage::OpenFolderArtifacts(config.data / "artifacts");
  const storage::s3::Config bucket = JOUST_TRY(storage::s3::Configure(config.s3, env));
  return storage::OpenS3Artifacts({bucket, config.data / "s3-cache", InstallationOf(salt)});
}

Result<Backends> OpenBackends(const ServerConfig& config, const std::string& salt,
                              const Environment& env) {
  Backends backends{JOUST_TRY(OpenArtifacts(config, salt, env))};
  if (config.deployer == DeployerChoice::kProcesses) {
    backends.deployer = MakeProcessDeployer(config.workers, *backends.artifacts);
    return backends;
  }

  const storage::s3::Config bucket = JOUST_TRY(storage::s3::Configure(config.s3, env));
  const auto cluster =
      JOUST_TRY(kubernetes::Cluster::Open(config.cluster, bucket, InstallationOf(salt), env));
  const storage::hub::Config hub = storage::hub::ConfigFrom(env);
  backends.deployer =
      JOUST_TRY(kubernetes::OpenDeployer(cluster, {config.workers, salt}, *backends.artifacts));
  backends.remote_runner = JOUST_TRY(kubernetes::OpenJobs(
      cluster, {.variables = {{"HF_ENDPOINT", hub.endpoint}, {"HF_TOKEN", hub.token}}}));
  return backends;
}

}  // namespace joust::control
