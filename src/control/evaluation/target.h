// What a latency profile is taken of.
#pragma once

#include <functional>

#include "model/settings.h"
#include "wire/machine.h"

namespace joust::control {

struct Target {
  // Sends one full-length request that no cache has seen, and says how long it stood still for
  // live traffic. Called on many threads at once.
  std::function<Result<Seconds>(const net::Cancelled&)> request;
  std::function<Result<wire::Machine>()> machine;  // Absent if it cannot tell.
};

using PredictCall =
    std::function<Result<wire::Prediction>(wire::PredictRequest, const net::Cancelled&)>;

// A worker's `:predict`, with a submission's settings. `call`, if it is given, sends the requests.
Target WorkerTarget(const wire::Endpoint& worker, const model::Settings& settings, bool background,
                    const PredictCall& call = {});

}  // namespace joust::control
