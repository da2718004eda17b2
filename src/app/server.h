// Wires the server together.
#pragma once

#include <memory>

#include "api/routes.h"
#include "app/backends.h"
#include "app/data_folder.h"
#include "metrics/http_meter.h"
#include "metrics/reply_meter.h"
#include "pipeline/runner.h"

namespace joust {

// Runs from Start() until it is destroyed, which also ends its local workers.
class Server {
 public:
  static Result<std::unique_ptr<Server>> Start(const ServerConfig& config);

  const std::string& url() const { return http_->url(); }
  Store& store() { return *store_; }

 private:
  Server(const ServerConfig& config, std::unique_ptr<Tenancy> tenancy, std::unique_ptr<Store> store,
         Backends backends, std::string salt);

  void Wake();
  void Rate(const std::stop_token& stop);

  // Each depends only on those above it.
  std::unique_ptr<Tenancy> tenancy_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Artifacts> artifacts_;
  std::unique_ptr<Deployer> deployer_;
  std::unique_ptr<RemoteJobs> remote_jobs_;
  Reconciler reconciler_;
  GenerationQueue generation_queue_;
  metrics::ReplyMeter reply_meter_;
  Workshop shop_;
  Runner evaluator_;
  Runner runner_;
  Leaderboard leaderboard_;
  Services services_;
  Periodic rater_;    // It keeps the ratings fresh, and acts on them.
  Periodic steward_;  // It does what falls due with time.
  metrics::HttpMeter http_meter_;
  std::unique_ptr<http::Server> http_;
};

}  // namespace joust
