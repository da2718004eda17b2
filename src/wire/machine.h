// What a worker says about the machine that it runs on.
#pragma once

#include "base/field.h"
#include "model/hardware.h"
#include "wire/predict.h"

namespace joust::wire {

struct Machine {
  model::Hardware hardware;
  // Processor time so far. Only the difference between two readings means anything.
  Seconds own_time{0};        // Of the worker.
  Seconds total_time{0};      // Of everything on the processors that the worker may use.
  bool has_upstream = false;  // Another server writes its candidates, on hardware that is unknown.
  bool runs_vllm = false;     // It has started vLLM on this hardware, whose time is not its own.

  void VisitFields(this auto& self, auto&& visit) {
    self.hardware.VisitFields(visit);
    visit({"own_cpu_seconds"}, self.own_time);
    visit({"total_cpu_seconds"}, self.total_time);
    visit({"has_upstream"}, self.has_upstream);
    visit({.key = "runs_vllm", .omit_if_zero = true}, self.runs_vllm);
  }
};

Json ToJson(const Machine& machine);

Result<Machine> AskMachine(const Endpoint& worker);

}  // namespace joust::wire
