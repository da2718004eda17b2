#include "control/deploy/processes.h"

#include <map>
#include <mutex>
#include <thread>

#include "base/flags.h"
#include "base/hash.h"
#include "base/text.h"
#include "control/deploy/gpu_ledger.h"
#include "control/deploy/hang_detector.h"
#include "control/deploy/nvidia_cards.h"
#include "control/deploy/supervisor.h"
#include "model/vllm.h"
#include "wire/adapters.h"
#include "wire/field_json.h"

namespace joust::control {
namespace {

using enum WorkerState::Phase;

// A worker's words reach developers and applications, who need not know where its files lie.
std::string WithoutPaths(std::string text, const Command& command) {
  std::vector<Path> paths(command.arguments.begin(), command.arguments.end());
  paths.push_back(command.program);
  for (const Path& path : paths) {
    if (!path.is_absolute()) continue;
    text = ReplaceAll(text, path.native(), path.filename().native());
  }
  return text;
}

model::VllmOptions VllmOptionsOf(const Weights& weights, const VllmDemand& demand,
                                 std::span<const model::Gpu> cards) {
  model::VllmOptions options{.context_length = weights.vllm_context,
                             .quantization = weights.vllm_quantization,
                             .gpus = cards.size(),
                             .cache_bytes = demand.cache,
                             .takes_adapters = weights.vllm_takes_adapters};
  if (cards.empty()) return options;
  options.memory_share = static_cast<double>(VllmShareOf(demand, cards.size())) /
                         static_cast<double>(cards.front().total);
  options.cache_bytes /= cards.size();
  return options;
}

// It may have to wait for a download.
using MakeCommand = std::function<Result<Command>(const std::stop_token&)>;

// One run of a worker, and the thread that watches it.
class WorkerProcess {
 public:
  WorkerProcess(const WorkerSpec& spec, MakeCommand command, const ProcessOptions& options,
                GpuLedger& ledger, int failures)
      : spec_(spec),
        options_(options),
        ledger_(ledger),
        state_{.name = spec.name, .since = Now(), .failures = failures},
        watcher_(std::bind_front(&WorkerProcess::Watch, this), std::move(command)) {}

  WorkerState state() const {
    const std::scoped_lock lock(mutex_);
    return state_;
  }

  // An earlier request went to its predecessor, and a hosted model's silence is the host's.
  void NoteRequest(Time asked, bool answered) {
    const std::scoped_lock lock(mutex_);
    const bool hosted = !spec_.weights.hosted.empty();
    if (state_.phase != kReady || asked < state_.since || hosted || detector_.hung()) return;
    answered ? detector_.Answered(Now()) : detector_.TimedOut(asked, Now());
    if (detector_.hung()) watcher_.request_stop();
  }

 private:
  void Watch(const std::stop_token& stop, const MakeCommand& command) {
    Result<> outcome = command(stop).and_then(std::bind_front(&WorkerProcess::Run, this, stop));
    const std::scoped_lock lock(mutex_);
    if (detector_.hung()) {
      outcome =
          Fail(Code::kCrashed,
               "It answered no request during {} timeouts in a row, and was killed. If it was "
               "only slow, raise request_timeout or lower generation_queue.",
               HangDetector::kTimeouts);
    }
    state_ = {.name = state_.name,
              .phase = kDown,
              .since = Now(),
              .failure = outcome.error_or(Error{Code::kCrashed, "The process was told to stop."}),
              .failures = state_.failures + 1};
  }

  // A driver frees the memory of a vLLM that was just killed only after some seconds, and vLLM has
  // no CPU to fall back to.
  Result<GpuLedger::Claim> Place(const std::stop_token& stop) {
    constexpr int kRetries = 5;
    for (int retries = 0;; ++retries) {
      Result<GpuLedger::Claim> claim = ledger_.Place(spec_);
      if (claim || !spec_.vllm || retries == kRetries || !SleepFor(Seconds(1), stop)) return claim;
    }
  }

  Result<> Run(const std::stop_token& stop, Command command) {
    const GpuLedger::Claim claim = JOUST_TRY(Place(stop));
    const std::string token = RandomHex(24);
    const Path folder = options_.scratch / ("worker-" + RandomHex(4));
    command.arguments.insert(command.arguments.end(), {"--gpus", claim->choice});
    if (!spec_.weights.model.empty())
      command.arguments.insert(command.arguments.end(), {"--scratch", folder});
    if (spec_.vllm) {
      if (options_.vllm_program.empty()) {
        return Fail(Code::kUnsupported,
                    "It runs on vLLM, which this server no longer has. Set vllm_command, or submit "
                    "it again with the runtime joust.");
      }
      const model::VllmLaunch launch{options_.vllm_program, folder,
                                     VllmOptionsOf(spec_.weights, *spec_.vllm, claim->vllm_cards),
                                     claim->vllm_cards};
      command.arguments.insert(command.arguments.end(), {"--vllm", DumpJson(wire::ToJson(launch))});
    }
    command.variables["JOUST_WORKER_TOKEN"] = token;
    const auto on_event = [&](const wire::WorkerEvent& event) {
      OnEvent(event, command, token);
      if (std::holds_alternative<wire::Listening>(event)) ledger_.MarkLoaded(claim);
    };
    if (const std::optional<std::string> warning = WhatIsLeftOnCpu(*claim)) {
      on_event(LogEntry{Now(), Level::kWarning, *warning});
    }
    Result<> outcome = RunSupervised(command, options_.freeze_timeout, stop, on_event);
    if (!outcome) outcome.error().message = WithoutPaths(outcome.error().message, command);
    LogIfFailed(RemoveAll(folder));
    return outcome;
  }

  std::optional<std::string> WhatIsLeftOnCpu(const Placement& placement) const {
    if (placement.choice != model::kNoGpus) return std::nullopt;
    if (spec_.scorer_memory > 0 && !options_.vllm_cards.empty() && !ledger_.has_gpus()) {
      return fmt::format("Its reward model, guard or judge runs on the CPU. {}",
                         kCardsNeedABackend);
    }
    if (spec_.vllm || !ledger_.has_gpus()) return std::nullopt;
    return fmt::format("The GPUs have no room for the {} that it may need.",
                       FormatBytes(spec_.memory));
  }

  void OnEvent(const wire::WorkerEvent& event, const Command& command, const std::string& token) {
    const std::scoped_lock lock(mutex_);
    if (const auto* listening = std::get_if<wire::Listening>(&event)) {
      state_ = {.name = state_.name,
                .phase = kReady,
                .since = Now(),
                .endpoint = {listening->url, token},
                .notes = std::move(state_.notes)};
    } else if (const auto* entry = std::get_if<LogEntry>(&event)) {
      Log(entry->level, fmt::format("{}: {}", state_.name, entry->text));
      if (state_.phase == kStarting) state_.notes.push_back(WithoutPaths(entry->text, command));
    }
  }

  WorkerSpec spec_;
  const ProcessOptions& options_;
  GpuLedger& ledger_;
  mutable std::mutex mutex_;
  WorkerState state_;
  HangDetector detector_;
  std::jthread watcher_;
};

class ProcessDeployer final : public Deployer {
 public:
  ProcessDeployer(ProcessOptions options, storage::Artifacts& artifacts)
      : options_(std::move(options)),
        artifacts_(artifacts),
        ledger_(options_.program, options_.gpus, options_.vllm_cards, options_.host_memory) {}

  void Start(const WorkerSpec& spec) override {
    const std::unique_ptr<WorkerProcess> old = Take(spec.name);
    auto worker = std::make_unique<WorkerProcess>(
        spec, std::bind_front(&ProcessDeployer::CommandFor, this, spec), options_, ledger_,
        old ? old->state().failures : 0);
    const std::scoped_lock lock(mutex_);
    workers_[spec.name] = std::move(worker);
  }

  void Stop(const std::string& name) override { Take(name).reset(); }

  std::vector<WorkerState> Observe() override {
    const std::scoped_lock lock(mutex_);
    std::vector<WorkerState> states;
    states.reserve(workers_.size());
    for (const auto& [name, worker] : workers_) states.push_back(worker->state());
    return states;
  }

  std::optional<WorkerState> Find(const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    const auto found = workers_.find(name);
    if (found == workers_.end()) return std::nullopt;
    return found->second->state();
  }

  void NoteRequest(const std::string& name, Time asked, bool answered) override {
    const std::scoped_lock lock(mutex_);
    const auto found = workers_.find(name);
    if (found != workers_.end()) found->second->NoteRequest(asked, answered);
  }

  Result<> SendAdapter(const wire::Endpoint& worker, const std::string& artifact,
                       const net::Cancelled& cancelled) override {
    return wire::UploadAdapter(worker, artifact, JOUST_TRY(artifacts_.Locate(artifact)), cancelled);
  }

  bool HasGpuRoomFor(const WorkerSpec& spec) override { return ledger_.HasGpuRoomFor(spec); }

 private:
  // Lets the caller wait for the end of a process without holding the lock.
  std::unique_ptr<WorkerProcess> Take(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    const auto node = workers_.extract(name);
    return node ? std::move(node.mapped()) : nullptr;
  }

  Result<Command> CommandFor(const WorkerSpec& spec, const std::stop_token& stop) {
    Command command = JOUST_TRY(WorkerCommand(
        spec, options_, [&](const std::string& name) { return artifacts_.Locate(name, stop); }));
    command.arguments.insert(command.arguments.end(), {"--listen", "127.0.0.1:0"});
    return command;
  }

  ProcessOptions options_;
  storage::Artifacts& artifacts_;
  GpuLedger ledger_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<WorkerProcess>> workers_;
};

}  // namespace

Result<Command> WorkerCommand(const WorkerSpec& spec, const ProcessOptions& options,
                              const std::function<Result<Path>(const std::string&)>& locate) {
  Command command{options.program, {"worker"}};
  std::vector<std::string>& arguments = command.arguments;
  const Weights& weights = spec.weights;
  if (!weights.model.empty()) arguments.push_back(JOUST_TRY(locate(weights.model)));
  for (const auto& [flag, name] :
       {std::pair("--reward", weights.reward), std::pair("--guard", weights.guard),
        std::pair("--judge", weights.judge)}) {
    if (name.empty()) continue;
    const Path path = JOUST_TRY(locate(name));
    arguments.insert(arguments.end(), {flag, path});
  }
  options.VisitFields([&](const Field& field, const auto& value) {
    arguments.insert(arguments.end(), {"--" + FlagNameOf(field), FlagValueOf(field, value)});
  });
  if (spec.expects_background) arguments.emplace_back("--expect-background");
  if (!options.traffic_lock.empty()) {
    arguments.insert(arguments.end(), {"--traffic-lock", options.traffic_lock});
  }
  if (!weights.hosted.empty()) {
    // The reconciler tries again if the host is away.
    arguments.insert(arguments.end(), {"--upstream", spec.upstream.url + "#" + spec.upstream.model,
                                       "--upstream-wait", "3"});
    command.variables["JOUST_UPSTREAM_KEY"] = spec.upstream.key;
  }
  return command;
}

std::unique_ptr<Deployer> MakeProcessDeployer(ProcessOptions options,
                                              storage::Artifacts& artifacts) {
  return std::make_unique<ProcessDeployer>(std::move(options), artifacts);
}

}  // namespace joust::control
