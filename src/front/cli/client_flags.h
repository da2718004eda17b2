// The commands that talk to a running server, with their flags and their help.
#pragma once

#include <functional>

#include "base/result.h"

namespace CLI {
class App;
}  // namespace CLI

namespace joust::front {

// Parsing one of them sets `chosen`, which must outlive `app`.
void AddClientCommands(CLI::App& app, std::function<Result<>()>& chosen);

}  // namespace joust::front
