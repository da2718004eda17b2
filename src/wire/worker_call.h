// The server's side of a request for generated text.
#pragma once

#include <functional>
#include <string_view>

#include "net/client.h"
#include "wire/predict.h"

namespace joust::wire {

// Its errors do not name the worker's address, as they reach developers and voters. A refusal keeps
// the worker's code and subject, whether it comes as a response or as an event.
struct WorkerCall {
  const Endpoint& worker;
  std::string_view route;
  Seconds timeout;
  const net::Cancelled& cancelled;

  // A `body` is JSON text.
  Result<Json> Post(std::string body) const;

  // Passes on each event. kUnavailable if the stream ends before its last.
  Result<> Stream(std::string body, const std::function<void(Json event)>& hear) const;
};

}  // namespace joust::wire
