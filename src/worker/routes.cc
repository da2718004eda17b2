#include "worker/routes.h"

#include <nlohmann/json.hpp>

#include "protocol/envelope.h"
#include "worker/kserve_routes.h"
#include "worker/machine.h"

namespace joust {
namespace {

using http::Request;
using http::Response;

Result<Response> Complete(const Worker& worker, const Request& request) {
  JOUST_TRY(worker.CheckToken(request));
  CompletionRequest parsed =
      JOUST_TRY(ParseJson(request.body, "The body").and_then(ParseCompletionRequest));
  Engine* engine = JOUST_TRY(worker.RequireEngine());
  const CompletionLabel label = NewCompletionLabel(Dialect::kText, worker.name);
  if (!parsed.streaming.wanted) {
    return JsonResponse(ToJson(label, JOUST_TRY(engine->Complete(parsed, request.cancelled))));
  }
  auto produce = [engine, label, parsed = std::move(parsed)](
                     const SendEvent& send, const http::Cancelled& cancelled) -> Result<> {
    ChunkWriter chunks(label, parsed.streaming, send);
    const auto add = std::bind_front(&ChunkWriter::Add, &chunks);
    chunks.Finish(JOUST_TRY(engine->Complete(parsed, cancelled, add)));
    return {};
  };
  return StreamEvents(std::move(produce), request.cancelled, ErrorResponse);
}

Result<Response> ShowMachine(const Worker& worker, const Request& request) {
  JOUST_TRY(worker.CheckToken(request));
  Machine machine = JOUST_TRY(ReadMachine(worker.threads));
  machine.hardware.gpu_counts = worker.GpuCounts();
  machine.has_upstream = worker.engine && worker.engine->has_upstream();
  return JsonResponse(ToJson(machine));
}

Result<Response> ShowHealth(const Worker& worker, const Request& /*request*/) {
  JOUST_TRY(worker.CheckReady());
  return JsonResponse({{"status", "ok"}});
}

}  // namespace

std::vector<http::Route> WorkerRoutes(const Worker& worker) {
  std::vector<http::Route> routes{
      {"GET", "/health", std::bind_front(ShowHealth, std::cref(worker))},
      {"GET", "/v1/machine", std::bind_front(ShowMachine, std::cref(worker))},
      {"POST", "/v1/completions", std::bind_front(Complete, std::cref(worker))},
  };
  routes.append_range(KServeRoutes(worker));
  return routes;
}

}  // namespace joust
