// The calls of the trial API, apart from HTTP, so that the command line can also make them without
// a server.
#pragma once

#include <span>

#include "control/service/trials.h"

namespace joust::front {

struct TrialCall {
  struct Input {
    control::Trials& trials;
    const control::Principal& caller;
    const std::string& id;
    const Json& body;  // For GET, the query.
  };

  std::string_view method;
  std::string_view route;  // Under /api/, with "{}" for the id.
  Result<Json> (*answer)(const Input& input);
};

std::span<const TrialCall> TrialCalls();

}  // namespace joust::front
