#include "app/server.h"

#include <fcntl.h>

#include "artifacts/folder.h"
#include "protocol/envelope.h"
#include "store/sqlite_store.h"
#include "web/routes.h"

namespace joust {

Result<std::unique_ptr<Store>> OpenStore(const ServerConfig& config) {
  if (!Exists(config.data)) {
    JOUST_TRY(CreateFolders(config.data));
    std::error_code unsupported;
    permissions(config.data, std::filesystem::perms::owner_all, unsupported);
  }
  return OpenSqliteStore(config.data / "joust.db");
}

Result<std::unique_ptr<Server>> Server::Start(const ServerConfig& config) {
  std::unique_ptr<Store> store = JOUST_TRY(OpenStore(config));
  File lock = JOUST_TRY(File::Open(config.data / "server.lock", O_CREAT | O_RDWR));
  if (!lock.TryLock()) {
    return Fail(Code::kConflict,
                "Another server is using {}. Stop it, or choose another folder with JOUST_DATA.",
                config.data.string());
  }
  // With the lock, whatever is leased or half done belongs to a server that has gone.
  JOUST_TRY(store->ExpireLeases());
  JOUST_TRY(RemoveAll(config.pipeline.scratch));
  std::unique_ptr<Artifacts> artifacts = JOUST_TRY(OpenFolderArtifacts(config.data / "artifacts"));

  std::unique_ptr<Server> server(
      new Server(config, std::move(lock), std::move(store), std::move(artifacts)));
  std::vector<http::Route> routes = ModelRoutes(server->services_);
  routes.append_range(ArenaRoutes(server->services_));
  routes.append_range(WebRoutes());
  server->http_ = JOUST_TRY(http::Server::Start(config.listen, std::move(routes), ErrorResponse));
  return server;
}

Server::Server(const ServerConfig& config, File lock, std::unique_ptr<Store> store,
               std::unique_ptr<Artifacts> artifacts)
    : lock_(std::move(lock)),
      store_(std::move(store)),
      artifacts_(std::move(artifacts)),
      deployer_(MakeProcessDeployer(config.workers, *artifacts_)),
      reconciler_(*store_, *artifacts_, *deployer_),
      runner_({*store_, *artifacts_, *deployer_, reconciler_, config.pipeline}),
      services_{*store_,
                Submissions(*store_,
                            [this] {
                              runner_.Wake();
                              reconciler_.Wake();
                            }),
                Arena(*store_, *deployer_, config.pipeline.timeouts), Leaderboard(*store_),
                config.internal_developers} {}

}  // namespace joust
