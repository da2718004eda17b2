// The commands, flags and help of `joust`.
#pragma once

#include <functional>

#include "control/server/config.h"
#include "control/service/keys.h"
#include "front/cli/trial_client.h"

namespace joust::front {

// What the commands need of the program, as a front end neither opens a store nor wires a server.
struct ServerActions {
  using KeysCommand = std::function<Result<>(control::Keys& keys)>;

  // Runs a server until a signal stops it.
  std::function<Result<>(control::ServerConfig config, bool demo)> serve;
  // Runs `command` on the keys in the configured database.
  std::function<Result<>(const control::ServerConfig& config, const KeysCommand& command)>
      with_keys;
  // The same for its trials.
  std::function<Result<>(control::ServerConfig config, const LocalTrials::Command& command)>
      with_trials;
};

// Whether the arguments are for `joust-worker`, which alone reads a model's files.
bool IsWorkerCommand(int argc, char** argv);

// Runs the command that the arguments name, prints any failure, and returns the exit status.
int RunCommandLine(int argc, char** argv, ServerActions actions);

}  // namespace joust::front
