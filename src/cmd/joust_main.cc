// `joust`: the server and its clients. Commands on model files are passed to `joust-worker`.
#include <unistd.h>

#include <csignal>

#include "base/signals.h"
#include "cmd/demo.h"
#include "cmd/local_trials.h"
#include "cmd/server.h"
#include "control/server/database.h"
#include "front/cli/command_line.h"
#include "front/cli/terminal.h"

namespace joust::cmd {
namespace {

Result<> Serve(control::ServerConfig config, bool demo) {
  const std::stop_token stop = StopOnSignal();
  if (demo) SetLogThreshold(Level::kError);  // It shows the submissions' logs instead.
  JOUST_TRY(control::DiscoverGpus(config));
  const std::unique_ptr<Server> server = JOUST_TRY(Server::Start(config));
  Log(Level::kInfo,
      fmt::format("Listening on {}, with data in {}.", server->url(), config.data.string()));
  if (demo) JOUST_TRY(StageDemo(*server, stop));
  WaitFor(stop);
  return {};
}

Result<> WithKeys(const control::ServerConfig& config,
                  const front::ServerActions::KeysCommand& command) {
  const std::unique_ptr<control::Store> store = JOUST_TRY(control::OpenStore(config));
  control::Keys keys(*store);
  return command(keys);
}

// Returns only if joust-worker cannot be started.
int BecomeWorker(char** argv) {
  std::string program = SiblingProgram("joust-worker");
  argv[0] = program.data();
  execv(argv[0], argv);
  return front::Conclude(FileError(errno, "start", program));
}

}  // namespace
}  // namespace joust::cmd

int main(int argc, char** argv) try {
  using namespace joust;
  // A write past a size limit should be an error to report, as one to a full disk is.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  if (front::IsWorkerCommand(argc, argv)) return cmd::BecomeWorker(argv);
  return front::RunCommandLine(
      argc, argv,
      {.serve = cmd::Serve, .with_keys = cmd::WithKeys, .with_trials = cmd::WithLocalTrials});
} catch (const std::exception& error) {
  return joust::front::Conclude(std::unexpected(joust::Error{.message = error.what()}));
}
