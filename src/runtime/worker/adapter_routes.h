// The worker's side of wire/adapters.h.
#pragma once

#include "runtime/worker/worker.h"

namespace joust::runtime {

// `worker` must outlive them.
std::vector<net::Route> AdapterRoutes(const Worker& worker);

}  // namespace joust::runtime
