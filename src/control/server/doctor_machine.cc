// The doctor's checks of this machine.

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "control/deploy/nvidia_cards.h"
#include "control/deploy/placement.h"
#include "control/server/doctor_checks.h"

namespace joust::control::doctor {

// The kernels and libllama are linked only into that program, so only it can tell that they load.
Result<WorkerReport> AskWorker(const Path& program) {
  constexpr std::string_view kRemedy =
      "Install Joust again: joust-worker must lie beside joust, and find its libraries.";
  constexpr Seconds kPatience{60};
  if (!Exists(program)) {
    return Fail(Code::kNotFound, "There is no {}. {}", program.string(), kRemedy);
  }
  const std::unique_ptr<Subprocess> child = JOUST_TRY(Subprocess::Start({program, {"machine"}}));
  std::string complaint;
  while (const std::optional<std::string> line = child->ReadLine(kPatience)) {
    const Json answer = ParseJson(*line, "A line").value_or(Json());
    if (answer.contains("version")) {
      return WorkerReport{StringOr(answer, "version"), StringOr(answer, "processor"),
                          StringOr(answer, "instruction_set")};
    }
    if (complaint.empty()) complaint = Excerpt(TrimEnd(*line, ". "), 400);
  }
  return Fail(Code::kCrashed, "{} does not work ({}). {}", program.string(),
              complaint.empty() ? "it says nothing" : complaint, kRemedy);
}

Result<Finding> CheckPrograms(const ServerConfig& config, const WorkerReport& worker) {
  const Path& program = config.workers.program;
  if (worker.version != JOUST_VERSION) {
    return Fail(Code::kConflict, "This is Joust {}, but {} is of {}. Install both from one build.",
                JOUST_VERSION, program.string(), Excerpt(worker.version));
  }
  return Finding{fmt::format("Joust {} is in {}.", JOUST_VERSION, program.parent_path().string())};
}

Finding CheckProcessor(const ServerConfig& config, const WorkerReport& worker) {
  constexpr auto kBelowAvx2 = std::to_array<std::string_view>({"SSE4", "SSSE3", "SSE2", "EMU128"});
  const size_t threads = config.workers.threads;
  Finding found{fmt::format("{}. The kernels use {}, on {} thread{}.", worker.processor,
                            worker.instruction_set, threads, threads == 1 ? "" : "s")};
  if (std::ranges::contains(kBelowAvx2, worker.instruction_set)) {
    found.warning =
        "Replies will be slow without AVX2. In a virtual machine, pass the host's processor "
        "through.";
  } else if (const size_t usable = UsableProcessors(); threads > usable) {
    found.warning = fmt::format("Only {} can run at once. Set `threads` to that.", usable);
  }
  return found;
}

Finding CheckGpus(std::span<const model::Gpu> gpus) {
  if (gpus.empty()) return {"There is no GPU to use, so models run on the CPU."};
  std::vector<std::string> sentences;
  for (const model::Gpu& gpu : gpus) {
    sentences.push_back(fmt::format("{} ({}) has {} free of {}.", gpu.name, gpu.description,
                                    FormatBytes(gpu.free), FormatBytes(gpu.total)));
  }
  return {fmt::format("{}", fmt::join(sentences, " "))};
}

Result<Finding> CheckVllm(const ServerConfig& config, std::span<const model::Gpu> gpus) {
  const std::vector<model::Gpu> cards = JOUST_TRY(FindVllmCards(config.workers, gpus));
  Finding found{fmt::format("{} will run on {}.", config.workers.vllm_program.string(),
                            cards.empty() ? "the CPU" : Describe(cards))};
  if (cards.empty()) {
    found.warning =
        "That takes a vLLM that was built for the CPU. For a GPU, nvidia-smi must list one.";
  } else if (gpus.empty()) {
    found.warning =
        fmt::format("Reward models and guards will run on the CPU. {}", kCardsNeedABackend);
  }
  return found;
}

Finding CheckMemory(const ServerConfig& config, std::span<const model::Gpu> gpus) {
  const uint64_t machine = UsableMemory();
  const uint64_t cards = BudgetOf(gpus);
  // Only the default budget grows with the cards.
  const uint64_t budget =
      config.pipeline.capacity.memory.value_or(0) + (config.workers.host_memory ? cards : 0);
  Finding found{fmt::format("The machine has {}. Workers may take {}{}.", FormatBytes(machine),
                            FormatBytes(budget), cards > 0 ? ", with the GPUs'" : "")};
  if (budget > machine + cards) {
    found.warning = fmt::format("Workers can run out of memory. Set memory_mb below {}.",
                                (machine + cards) >> 20);
  }
  return found;
}

Result<Finding> CheckFolder(const Path& folder, std::string_view variable) {
  constexpr uint64_t kLittleRoom = 2'000'000'000;
  std::error_code error;
  Path existing = absolute(folder, error);
  while (existing.has_relative_path() && !Exists(existing)) existing = existing.parent_path();
  if (!is_directory(existing, error)) {
    return Fail(Code::kInvalid, "{} is not a folder. Choose another place with {}.",
                existing.string(), variable);
  }
  if (access(existing.c_str(), R_OK | W_OK | X_OK) != 0) {
    const std::string reason = std::generic_category().message(errno);
    return Fail(Code::kForbidden,
                "Cannot write in {}: {}. Run this as the server's user, fix the permissions, or "
                "choose another place with {}.",
                existing.string(), reason, variable);
  }
  const uint64_t room = space(existing, error).available;
  if (error) return FileError(error.value(), "measure", existing);
  if (IsNearlyFull(existing)) {
    return Fail(
        Code::kNoSpace,
        "The disk of {} is full, with {} free. Free some space, or choose another place with {}.",
        folder.string(), FormatBytes(room), variable);
  }
  Finding found{fmt::format("{} {}, with {} free.", folder.string(),
                            Exists(folder) ? "is writable" : "will be created", FormatBytes(room))};
  if (room < kLittleRoom) {
    found.warning = fmt::format(
        "That is enough for only a few models. Free some space, or choose another place with {}.",
        variable);
  }
  return found;
}

}  // namespace joust::control::doctor
