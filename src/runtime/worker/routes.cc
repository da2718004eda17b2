#include "runtime/worker/routes.h"

#include <nlohmann/json.hpp>

#include "runtime/worker/adapter_routes.h"
#include "runtime/worker/kserve_routes.h"
#include "runtime/worker/machine.h"
#include "wire/envelope.h"

namespace joust::runtime {
namespace {

using net::Request;
using net::Response;

Result<net::Response> Complete(const Worker& worker, const net::Request& request) {
  JOUST_TRY(worker.CheckToken(request));
  wire::CompletionRequest parsed =
      JOUST_TRY(ParseJsonBody(request.body).and_then(wire::ParseCompletionRequest));
  Engine* engine = JOUST_TRY(worker.RequireEngine());
  const wire::CompletionLabel label =
      wire::NewCompletionLabel(wire::Dialect::kText, worker.name, parsed.warnings);
  if (!parsed.streaming.wanted) {
    return wire::JsonResponse(
        wire::ToJson(label, JOUST_TRY(engine->Complete(parsed, request.cancelled))));
  }
  auto produce = [engine, label, parsed = std::move(parsed)](
                     const wire::SendEvent& send, const net::Cancelled& cancelled) -> Result<> {
    wire::ChunkWriter chunks(label, parsed.streaming, send);
    const auto add = std::bind_front(&wire::ChunkWriter::Add, &chunks);
    chunks.Finish(JOUST_TRY(engine->Complete(parsed, cancelled, add)));
    return {};
  };
  return wire::StreamEvents(std::move(produce), request.cancelled, wire::ErrorResponse);
}

Result<net::Response> ShowMachine(const Worker& worker, const net::Request& request) {
  JOUST_TRY(worker.CheckToken(request));
  wire::Machine machine = JOUST_TRY(ReadMachine(worker.threads));
  machine.hardware.gpu_counts = worker.GpuCounts();
  machine.runs_vllm = worker.vllm_cards.has_value();
  machine.has_upstream = worker.engine && worker.engine->has_upstream() && !machine.runs_vllm;
  return wire::JsonResponse(wire::ToJson(machine));
}

Result<net::Response> ShowHealth(const Worker& worker, const net::Request& /*request*/) {
  JOUST_TRY(worker.CheckReady());
  return wire::JsonResponse({{"status", "ok"}});
}

}  // namespace

std::vector<net::Route> WorkerRoutes(const Worker& worker) {
  std::vector<net::Route> routes{
      {"GET", "/health", std::bind_front(ShowHealth, std::cref(worker))},
      {"GET", "/v1/machine", std::bind_front(ShowMachine, std::cref(worker))},
      {"POST", "/v1/completions", std::bind_front(Complete, std::cref(worker))},
  };
  routes.append_range(KServeRoutes(worker));
  routes.append_range(AdapterRoutes(worker));
  return routes;
}

}  // namespace joust::runtime
