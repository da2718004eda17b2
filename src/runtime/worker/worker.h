// What the worker's routes have in common.
#pragma once

#include <memory>
#include <string>

#include <optional>
#include "net/server.h"
#include "runtime/engine/engine.h"
#include "runtime/guard/guard.h"
#include "runtime/judge/judge.h"

namespace joust::runtime {

struct Worker {
  std::unique_ptr<Engine> engine;  // Any of these four may be null.
  std::unique_ptr<Guard> guard;
  std::unique_ptr<Judge> judge;
  std::unique_ptr<Scorer> scorer;  // A reward model that has the worker to itself.
  size_t threads = 1;
  std::string token;  // If it is set, everything but the probes needs it.
  std::string name;   // What it calls its model.
  bool answers_to_any_name = true;
  Time started = Now();
  std::optional<std::vector<model::Gpu>> vllm_cards;  // Set if it has started its upstream server.
  Path scratch;  // For adapters on their way in. Without it, none can be sent.
  std::optional<uint64_t> adapter_limit;  // In bytes, for all of them together.

  Result<> CheckToken(const net::Request& request) const;
  Result<Engine*> RequireEngine() const;
  Result<> CheckReady() const;  // It is, unless its upstream server is not.
  std::map<std::string, uint64_t> GpuCounts() const;
};

}  // namespace joust::runtime
