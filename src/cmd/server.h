// Wires the server together.
#pragma once

#include <memory>

#include "control/jobs/runner.h"
#include "control/pipeline/artifact_builder.h"
#include "control/pipeline/artifact_checker.h"
#include "control/pipeline/converter.h"
#include "control/pipeline/pipeline.h"
#include "control/server/backends.h"
#include "control/server/data_folder.h"
#include "control/service/rotation.h"
#include "front/api/routes.h"
#include "net/metrics/http_meter.h"

namespace joust::cmd {

// Runs from Start() until it is destroyed, which also ends its local workers.
class Server {
 public:
  static Result<std::unique_ptr<Server>> Start(const control::ServerConfig& config);

  const std::string& url() const { return http_->url(); }
  control::Services& services() { return services_; }

 private:
  Server(const control::ServerConfig& config, std::unique_ptr<control::DataFolderLock> folder_lock,
         std::unique_ptr<control::Store> store, control::Backends backends, std::string salt);

  control::ArtifactBuilder::Tools MakeTools();
  control::Stages MakeStages();
  std::vector<control::JobQueue> MakeJobQueues();
  void Wake();
  void Rate(const std::stop_token& stop);
  void Audit(const std::stop_token& stop);
  void Clean(const std::stop_token& stop);
  Result<> ActOnVotes(const std::stop_token& stop);

  // Each depends only on those above it.
  control::PipelineOptions options_;
  std::unique_ptr<control::DataFolderLock> folder_lock_;
  std::unique_ptr<control::Store> store_;
  control::Backends backends_;
  std::unique_ptr<control::Converter> converter_;
  control::Reconciler reconciler_;
  control::ArtifactChecker artifact_checker_;
  control::Pipeline pipeline_;
  control::JobRunner jobs_;
  control::StorageQuota storage_quota_;
  control::CircuitBreaker breaker_;
  control::Health health_;
  control::Responder responder_;
  control::VoteAudit audit_;
  control::Leaderboard leaderboard_;
  control::Compactor compactor_;
  control::Services services_;
  control::Rotation rotation_;
  Periodic rater_;        // It keeps the leaderboard fresh.
  Periodic auditor_;      // It screens the voters, and then crowns and retires.
  Periodic maintenance_;  // It does what falls due with time.
  Periodic indexer_;      // It keeps the index of battles fresh.
  Periodic cleaner_;  // It removes what has expired, and the last bytes of what has been removed.
  Periodic health_checker_;
  net::HttpMeter http_meter_;
  std::unique_ptr<net::Server> http_;
};

}  // namespace joust::cmd
