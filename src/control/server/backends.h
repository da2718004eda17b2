// Chooses where models lie and where they run.
#pragma once

#include <memory>

#include "control/deploy/remote_runner.h"
#include "control/server/config.h"

namespace joust::control {

struct Backends {
  std::unique_ptr<storage::Artifacts> artifacts;
  std::unique_ptr<Deployer> deployer;
  std::unique_ptr<RemoteRunner> remote_runner;  // Null if all runs on this machine.
};

// What marks the bucket and the cluster's objects of the database that has this salt.
std::string InstallationOf(const std::string& salt);

Result<std::unique_ptr<storage::Artifacts>> OpenArtifacts(const ServerConfig& config,
                                                          const std::string& salt,
                                                          const Environment& env);

// Servers with the same `salt`, which is their database's, share a bucket and a cluster's workers.
Result<Backends> OpenBackends(const ServerConfig& config, const std::string& salt,
                              const Environment& env);

}  // namespace joust::control
