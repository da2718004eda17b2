#pragma once

#include <string>
#include <vector>

#include "engine/engine.h"
#include "http/server.h"

namespace joust {

// The worker's HTTP interface. With a `token`, everything but /health needs it.
std::vector<http::Route> WorkerRoutes(Engine& engine, const std::string& token);

}  // namespace joust
