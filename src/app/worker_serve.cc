// `joust worker`, and the commands that show where it would run.
#include <nlohmann/json.hpp>

#include "app/signals.h"
#include "app/worker_commands.h"
#include "base/env.h"
#include "base/text.h"
#include "deploy/gpu_ledger.h"
#include "engine/cpu/kernels.h"
#include "engine/llama/devices.h"
#include "protocol/envelope.h"
#include "protocol/gpus.h"
#include "upstream/connect.h"
#include "worker/machine.h"
#include "worker/metrics_route.h"

namespace joust {
namespace {

Result<BackendChoice> CheckServeOptions(const WorkerOptions& options) {
  if (options.model.empty() && options.upstream.empty() &&
      (options.guard.empty() || !options.reward.empty())) {
    return Fail(Code::kInvalid,
                "MODEL is missing. Give a GGUF file, or only a --guard or an --upstream.");
  }
  if (options.in_pod && options.token.empty()) {
    return Fail(Code::kInvalid,
                "The worker has no token, so anyone could call it. Keep the envFrom of its "
                "container in kubernetes_templates.");
  }
  if (!IsAlphanumericOr(options.name, "_-.")) {
    return Fail(Code::kInvalid, "'{}' cannot stand in a path. Use letters, digits, _, - and '.'.",
                Excerpt(options.name));
  }
  if (const auto backend = kBackendNames.Find(options.backend)) return *backend;
  return Fail(Code::kInvalid, "There is no backend '{}'. Choose {}.", Excerpt(options.backend),
              kBackendNames.Choices());
}

// A child does the looking, so that a worker without a GPU carries no driver.
Result<std::string> NamedGpus(const std::string& choice, BackendChoice backend) {
  if (backend == BackendChoice::kCpu) return std::string(kNoGpus);
  if (choice != kAllGpus) return choice;
  return ChoiceOf(JOUST_TRY(ProbeGpus(SiblingProgram("joust-worker"), choice)));
}

Result<std::shared_ptr<Drafter>> OpenUpstream(const WorkerOptions& options,
                                              const std::stop_token& stop,
                                              const Reporter& reporter) {
  if (options.upstream.empty()) return nullptr;
  Upstream server = JOUST_TRY(ParseUpstream("--upstream", options.upstream));
  if (!options.upstream_model.empty()) server.model = options.upstream_model;
  server.key = Trim(GetEnv("JOUST_UPSTREAM_KEY").value_or(""));
  return upstream::Connect({std::move(server), options.model, Seconds(options.upstream_wait),
                            [&] { return stop.stop_requested(); }},
                           reporter);
}

std::string DefaultName(const WorkerOptions& options) {
  const Path& file =
      options.model.empty() && options.upstream.empty() ? options.guard : options.model;
  return file.empty() ? "model" : file.stem().string();
}

}  // namespace

Result<> WorkerCommands::ListGpus() {
  const std::vector<Gpu> gpus = JOUST_TRY(llama::FindGpus(options_.gpus));
  if (options_.json) {
    PrintJson(GpusJson(gpus));
  } else if (gpus.empty()) {
    display_.Note("There is no GPU to use, so models run on the CPU.");
  } else {
    std::vector<std::vector<std::string>> rows{{"GPU", "Model", "Free", "Memory"}};
    for (const Gpu& gpu : gpus) {
      rows.push_back({gpu.name, gpu.description, FormatBytes(gpu.free), FormatBytes(gpu.total)});
    }
    PrintTable(rows);
  }
  return {};
}

Result<> WorkerCommands::DescribeMachine() const {
  const Machine machine = JOUST_TRY(ReadMachine(options_.threads));
  PrintJson({{"version", JOUST_VERSION},
             {"processor", machine.hardware.processor},
             {"instruction_set", cpu::BestKernels().instruction_set}});
  return {};
}

Result<> WorkerCommands::Serve() {
  const BackendChoice backend = JOUST_TRY(CheckServeOptions(options_));
  const http::Address address = JOUST_TRY(http::ParseAddress(options_.listen));
  const std::stop_token stop = StopOnSignal();
  const std::shared_ptr<Traffic> traffic = JOUST_TRY(Traffic::Open(options_.traffic_lock));
  const std::string gpus = JOUST_TRY(NamedGpus(options_.gpus, backend));
  const Reporter reporter = MakeReporter();
  Worker worker{.threads = options_.threads,
                .token = options_.token,
                .name = options_.name.empty() ? DefaultName(options_) : options_.name,
                .answers_to_any_name = options_.name.empty()};
  if (const auto drafter = JOUST_TRY(OpenUpstream(options_, stop, reporter));
      drafter || !options_.model.empty()) {
    worker.engine = JOUST_TRY(Engine::Load({.model = options_.model,
                                            .reward = options_.reward,
                                            .threads = options_.threads,
                                            .cache_bytes = options_.cache_mb << 20,
                                            .traffic = traffic,
                                            .backend = backend,
                                            .prefix_cache_bytes = options_.prefix_cache_mb << 20,
                                            .gpus = gpus,
                                            .upstream = drafter},
                                           reporter));
  }
  if (!options_.guard.empty()) {
    const std::vector<Gpu> usable = JOUST_TRY(llama::FindGpus(gpus));
    worker.guard = JOUST_TRY(Guard::Load({options_.guard, options_.threads, traffic, usable}));
    reporter.log(Level::kInfo, worker.guard->description());
  }
  metrics::HttpMeter meter;
  std::vector<http::Route> routes = WorkerRoutes(worker);
  routes.push_back(WorkerMetricsRoute(worker, meter));
  const auto render = [](const Error& error, const http::Request&) { return ErrorResponse(error); };
  // The port opens only now, so that even a probe that merely connects tells the truth.
  const std::unique_ptr<http::Server> server =
      JOUST_TRY(http::Server::Start(address, std::move(routes), render, &meter));
  if (options_.supervised) {
    Emit(Listening{server->url()});
  } else {
    Log(Level::kInfo, fmt::format("Listening on {}.", server->url()));
  }
  WaitFor(stop);
  traffic->StopYielding();
  return {};
}

}  // namespace joust
