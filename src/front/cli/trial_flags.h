#pragma once

#include "front/cli/command_line.h"
#include "front/cli/rating_flags.h"

namespace joust::front {

// Adds `trial` and its commands to `app`. Parsing sets `chosen` to the one that was asked for. It
// and `actions` must outlive the parser.
void AddTrialCommands(CLI::App& app, const ServerActions& actions,
                      std::function<Result<>()>& chosen);

}  // namespace joust::front
