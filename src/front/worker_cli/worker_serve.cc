// `joust worker`, and the commands that show where it would run.
#include <nlohmann/json.hpp>

#include "base/env.h"
#include "base/signals.h"
#include "base/text.h"
#include "control/deploy/gpu_ledger.h"
#include "front/worker_cli/worker_commands.h"
#include "front/worker_cli/worker_upstream.h"
#include "runtime/backends/cpu/instruction_set.h"
#include "runtime/backends/llama/devices.h"
#include "runtime/worker/machine.h"
#include "runtime/worker/metrics_route.h"
#include "wire/envelope.h"
#include "wire/field_json.h"

namespace joust::front {
namespace {

Result<> CheckServeOptions(const WorkerOptions& options) {
  const bool only_reads =
      !options.guard.empty() || !options.judge.empty() || !options.reward.empty();
  if (options.model.empty() && options.upstream.empty() &&
      (!only_reads || !options.adapters.empty())) {
    return Fail(Code::kInvalid,
                "MODEL is missing. Give a GGUF file, or only a --reward, a --guard, a --judge or "
                "an --upstream.");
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
  return {};
}

// A child does the looking, so that a worker without a GPU carries no driver.
Result<std::string> NamedGpus(const std::string& choice, model::BackendChoice backend) {
  if (backend == model::BackendChoice::kCpu) return std::string(model::kNoGpus);
  if (choice != model::kAllGpus) return choice;
  return model::ChoiceOf(JOUST_TRY(control::ProbeGpus(SiblingProgram("joust-worker"), choice)));
}

// The model that writes replies, with its reward model and its adapters.
Result<> LoadWriter(const WorkerOptions& options, const runtime::Engine::Options& engine,
                    const Reporter& reporter, runtime::Worker& worker) {
  if (!engine.upstream && options.model.empty()) return {};
  worker.engine = JOUST_TRY(runtime::Engine::Load(engine, reporter));
  if (options.model.empty()) worker.judge = runtime::MakeHostedJudge(engine.upstream);
  for (const Path& file : options.adapters)
    JOUST_TRY(worker.engine->LoadAdapter(file.stem(), file));
  return {};
}

// The models that read the replies of other workers.
Result<> LoadReaders(const WorkerOptions& options, const runtime::Engine::Options& engine,
                     const Reporter& reporter, runtime::Worker& worker) {
  if (!worker.engine && !options.reward.empty()) {
    worker.scorer = JOUST_TRY(runtime::Engine::LoadScorer(engine, reporter));
  }
  if (!options.guard.empty()) {
    const std::vector<model::Gpu> usable = JOUST_TRY(runtime::llama::FindGpus(engine.gpus));
    worker.guard =
        JOUST_TRY(runtime::Guard::Load({options.guard, options.threads, engine.traffic, usable}));
    reporter.log(Level::kInfo, worker.guard->description());
    if (const auto& warning = worker.guard->warning()) reporter.log(Level::kWarning, *warning);
  }
  if (!options.judge.empty()) {
    const std::vector<model::Gpu> usable = JOUST_TRY(runtime::llama::FindGpus(engine.gpus));
    worker.judge = JOUST_TRY(
        runtime::Judge::Load({options.judge, options.threads, engine.traffic, usable}, reporter));
  }
  return {};
}

std::string DefaultName(const WorkerOptions& options) {
  const Path& file =
      options.model.empty() && options.upstream.empty() ? options.guard : options.model;
  return file.empty() ? "model" : file.stem().string();
}

}  // namespace

Result<> WorkerCommands::ListGpus() {
  const std::vector<model::Gpu> gpus = JOUST_TRY(runtime::llama::FindGpus(options_.gpus));
  if (options_.json) {
    PrintJson(wire::ToJson(model::GpuList{gpus}));
  } else if (gpus.empty()) {
    display_.Note("There is no GPU to use, so models run on the CPU.");
  } else {
    std::vector<std::vector<std::string>> rows{{"GPU", "Model", "Free", "Memory"}};
    for (const model::Gpu& gpu : gpus) {
      rows.push_back({gpu.name, gpu.description, FormatBytes(gpu.free), FormatBytes(gpu.total)});
    }
    PrintTable(rows);
  }
  return {};
}

Result<> WorkerCommands::DescribeMachine() const {
  const wire::Machine machine = JOUST_TRY(runtime::ReadMachine(options_.threads));
  PrintJson({{"version", JOUST_VERSION},
             {"processor", machine.hardware.processor},
             {"instruction_set", runtime::cpu::ChosenKernels().instruction_set}});
  return {};
}

Result<> WorkerCommands::Serve() {
  JOUST_TRY(CheckServeOptions(options_));
  const net::Address address = JOUST_TRY(net::ParseAddress(options_.listen));
  std::stop_source stop;
  const std::stop_callback on_signal(StopOnSignal(), [&] { stop.request_stop(); });
  const std::shared_ptr<runtime::Traffic> traffic =
      JOUST_TRY(runtime::Traffic::Open(options_.traffic_lock));
  const std::string gpus = JOUST_TRY(NamedGpus(options_.gpus, options_.backend));
  const Reporter reporter = MakeReporter();
  const WorkerUpstream upstream = JOUST_TRY(OpenUpstream(options_, stop, reporter));
  runtime::Worker worker{.threads = options_.threads,
                         .token = options_.token,
                         .name = options_.name.empty() ? DefaultName(options_) : options_.name,
                         .answers_to_any_name = options_.name.empty(),
                         .vllm_cards = upstream.vllm_cards,
                         .scratch = options_.scratch,
                         .adapter_limit = options_.adapter_limit};
  if (options_.has_default_cache && gpus != model::kNoGpus)
    options_.cache_bytes = model::kGpuCacheLimit;
  const model::WorkerSettings& settings = options_;
  const runtime::Engine::Options engine{options_.model,
                                        options_.reward,
                                        settings,
                                        traffic,
                                        gpus,
                                        upstream.generator,
                                        options_.expects_background};
  JOUST_TRY(LoadWriter(options_, engine, reporter, worker));
  JOUST_TRY(LoadReaders(options_, engine, reporter, worker));

  net::HttpMeter meter;
  std::vector<net::Route> routes = runtime::WorkerRoutes(worker);
  routes.push_back(runtime::WorkerMetricsRoute(worker, meter));
  const auto render = [](const Error& error, const net::Request&) {
    return wire::ErrorResponse(error);
  };
  // The port opens only now, so that even a probe that merely connects tells the truth.
  const std::unique_ptr<net::Server> server =
      JOUST_TRY(net::Server::Start(address, std::move(routes), render, &meter));
  if (options_.supervised) {
    Emit(wire::Listening{server->url()});
  } else {
    Log(Level::kInfo, fmt::format("Listening on {}.", server->url()));
  }
  WaitFor(stop.get_token());
  traffic->StopYielding();
  return upstream.vllm ? upstream.vllm->Check() : Result<>();
}

}  // namespace joust::front
