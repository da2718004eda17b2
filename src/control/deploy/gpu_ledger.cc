#include "control/deploy/gpu_ledger.h"

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/subprocess.h"
#include "control/deploy/nvidia_cards.h"
#include "wire/field_json.h"
#include "wire/worker_event.h"

namespace joust::control {

Result<std::vector<model::Gpu>> AskForGpus(const Path& program, std::string_view choice) {
  constexpr Seconds kDriverPatience{60};
  const std::unique_ptr<Subprocess> child = JOUST_TRY(Subprocess::Start(
      {program, {"--supervised", "gpus", "--json", "--gpus", std::string(choice)}}));
  // Drivers print lines of their own, and the child's heartbeat goes on while one hangs.
  for (const Stopwatch waited; waited.Elapsed() < kDriverPatience;) {
    const std::optional<std::string> line = child->ReadLine(kDriverPatience - waited.Elapsed());
    if (!line) break;
    const Json answer = ParseJson(*line, "A line").value_or(Json());
    if (answer.contains("gpus")) return wire::FromJson<model::GpuList>(answer).gpus;
    const std::optional<wire::WorkerEvent> event = wire::ParseWorkerEvent(*line);
    if (const Error* error = event ? std::get_if<Error>(&*event) : nullptr) {
      return std::unexpected(*error);
    }
  }
  return Fail(Code::kCrashed, "The GPUs could not be listed. `joust gpus` may show why.");
}

Result<std::vector<model::Gpu>> ProbeGpus(const Path& program, std::string_view choice) {
  if (choice == model::kNoGpus) return std::vector<model::Gpu>();
  Result<std::vector<model::Gpu>> gpus = AskForGpus(program, choice);
  if (gpus || choice != model::kAllGpus) return gpus;
  Log(Level::kWarning, "No GPU is used. " + gpus.error().message);
  return std::vector<model::Gpu>();
}

Result<Placement> GpuLedger::Plan(const WorkerSpec& spec) const {
  const std::vector<Placement> others(std::from_range, placements_);
  if (spec.vllm && !vllm_cards_.empty()) {
    std::vector<model::Gpu> cards;
    for (model::Gpu& card : JOUST_TRY(ListNvidiaCards(GetEnv))) {
      const auto allowed = std::ranges::find(vllm_cards_, card.uuid, &model::Gpu::uuid);
      if (allowed == vllm_cards_.end()) continue;
      card.name = allowed->name;
      cards.push_back(std::move(card));
    }
    return PlaceVllm(spec, std::move(cards), others);
  }
  const Result<std::vector<model::Gpu>> gpus = ProbeGpus(program_, choice_);
  LogIfFailed(gpus);
  const std::vector<model::Gpu> usable = gpus.value_or(std::vector<model::Gpu>());
  if (!spec.vllm) {
    const Result<Placement> whole = PlaceWorker(spec.memory, usable, others, host_memory_);
    if (whole && whole->on_host == 0) return *whole;
    // The worker fits its cache to what it finds left.
    return PlaceWorker(spec.memory - spec.spare_cache, usable, others, host_memory_);
  }

  // vLLM runs on the CPU, but its reward model need not.
  Placement on_host = JOUST_TRY(PlaceWorker(spec.memory, {}, others, host_memory_));
  if (spec.scorer_memory == 0) return on_host;
  Placement placement = JOUST_TRY(PlaceWorker(spec.scorer_memory, usable, others, std::nullopt));
  placement.on_host = on_host.on_host;
  return placement;
}

bool GpuLedger::HasGpuRoomFor(const WorkerSpec& spec) {
  const std::scoped_lock lock(mutex_);
  const Placement placement = Plan(spec).value_or(Placement());
  return !placement.on_gpus.empty() && placement.on_host == 0;
}

Result<GpuLedger::Claim> GpuLedger::Place(const WorkerSpec& spec) {
  // The lock keeps a worker from counting as loaded against a reading from before it was.
  const std::scoped_lock lock(mutex_);
  Placement placement = JOUST_TRY(Plan(spec));
  const auto entry = placements_.insert(placements_.end(), std::move(placement));
  return Claim(&*entry, [this, entry](const Placement*) {
    const std::scoped_lock releasing(mutex_);
    placements_.erase(entry);
  });
}

void GpuLedger::MarkLoaded(const Claim& claim) {
  const std::scoped_lock lock(mutex_);
  for (Placement& placement : placements_) placement.loaded |= &placement == claim.get();
}

}  // namespace joust::control
