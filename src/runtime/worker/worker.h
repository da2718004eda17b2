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
  std::unique_ptr<Engine> engine;  // Any of these three may be null.
  std::unique_ptr<Guard> guard;
  std::unique_ptr<Judge> judge;
  size_t threads = 1;
  std::string token;  // If it is set, everything but the probes needs it.
  std::string name;   // What it calls its model.
  bool answers_to_any_name = true;
  Time started = Now();
  std::optional<std::vector<model::Gpu>> vllm_cards;  // Set if it has started its upstream server.

  Result<> CheckToken(const net::Request& request) const;
  Result<Engine*> RequireEngine() const;
  Result<> CheckReady() const;  // It is, unless its upstream server is not.
  std::map<std::string, uint64_t> GpuCounts() const;
};

}  // namespace joust::runtime
