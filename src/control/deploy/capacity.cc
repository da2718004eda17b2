#include "control/deploy/capacity.h"

#include <map>
#include <ranges>
#include <set>

#include "base/text.h"

namespace joust::control {
namespace {

constexpr uint64_t kOverhead = uint64_t{96} << 20;
constexpr uint64_t kRequestsAtOnce = 4;
constexpr uint64_t kKeptPrompts = 64;  // As in PrefixCache.
constexpr uint64_t kGuardTokens = 2048;
constexpr uint64_t kJudgeTokens = 4096;

// Blocks of 32 weights share a scale.
uint64_t WeightBytes(const model::ModelFacts& model, model::Quantization quantization) {
  if (model.file_bytes > 0) return model.file_bytes;
  constexpr std::array<uint64_t, 3> kBlockBytes{34, 18, 64};  // In the order of Quantization.
  return model.parameters / 32 * kBlockBytes[std::to_underlying(quantization)];
}

// It holds one text at a time.
uint64_t ScorerBytes(const model::ModelFacts& model, uint64_t tokens, uint64_t cache_limit) {
  return kOverhead + std::min(cache_limit, tokens * model.cache_bytes_per_token) +
         WeightBytes(model, model::kScorerQuantization);
}

struct Usage {
  uint64_t memory = 0;
  uint64_t submissions = 0;
};

// Of one developer's allocations, or of all.
Usage UsageOf(std::span<const Allocation> allocations,
              const std::optional<std::string>& developer) {
  std::map<std::string, uint64_t> workers;
  std::set<std::string> submissions;
  for (const Allocation& allocation : allocations) {
    if (developer && allocation.developer != developer) continue;
    submissions.insert(allocation.submission_id);
    for (const WorkerSpec& spec : allocation.workers) {
      workers[spec.name] = std::max(workers[spec.name], spec.memory);
    }
  }
  return {std::ranges::fold_left(std::views::values(workers), uint64_t{0}, std::plus()),
          submissions.size()};
}

// What adds nothing is let in even when a limit, lowered since, is already exceeded.
bool Exceeds(uint64_t before, uint64_t after, std::optional<uint64_t> limit) {
  return limit && after > *limit && after > before;
}

}  // namespace

uint64_t MemoryOf(std::span<const Allocation> allocations) {
  return UsageOf(allocations, std::nullopt).memory;
}

WorkerSpec Capacity::WorkerOf(const Submission& submission) const {
  const Findings& findings = submission.findings;
  const model::GenerationParams& params = submission.settings.generation;
  const uint64_t prompt = std::min(params.max_input_tokens, findings.model.context_length);
  const uint64_t tokens = prompt + params.best_of * params.max_output_tokens;
  const auto kept = [&](const model::ModelFacts& model) {
    return std::min(
        {cache_limit, prefix_cache_limit, kKeptPrompts * prompt * model.cache_bytes_per_token});
  };
  const uint64_t cache =
      std::min(cache_limit, kRequestsAtOnce * tokens * findings.model.cache_bytes_per_token +
                                kept(findings.model)) +
      tokens * findings.reward.cache_bytes_per_token + kept(findings.reward);
  WorkerSpec spec =
      SpecFor(findings.weights, kOverhead + cache +
                                    WeightBytes(findings.model, submission.settings.quantization) +
                                    WeightBytes(findings.reward, model::kScorerQuantization));
  if (submission.settings.is_hosted()) {
    spec.upstream =
        model::ParseUpstream("", submission.settings.model_repo).value_or(model::Upstream());
    spec.upstream.key = submission.upstream_key;
  }
  return spec;
}

WorkerSpec Capacity::GuardWorker(const model::ModelFacts& guard,
                                 const std::string& artifact) const {
  return SpecFor({.guard = artifact}, ScorerBytes(guard, kGuardTokens, cache_limit));
}

WorkerSpec Capacity::JudgeWorker(const model::ModelFacts& judge,
                                 const std::string& artifact) const {
  return SpecFor({.judge = artifact}, ScorerBytes(judge, kJudgeTokens, cache_limit));
}

std::optional<uint64_t> Capacity::Spare(std::span<const Allocation> held) const {
  const uint64_t used = MemoryOf(held);
  return memory.transform([used](uint64_t budget) { return budget - std::min(budget, used); });
}

Result<> Capacity::CheckAlone(const Allocation& wanted) const {
  const uint64_t needed = MemoryOf({&wanted, 1});
  const auto check = [&](std::optional<uint64_t> limit, std::string_view name,
                         std::string_view setting) -> Result<> {
    if (!Exceeds(0, needed, limit)) return {};
    return Fail(Code::kNoSpace,
                "It needs about {} of memory, and {} is {}, so it can never fit. Choose a smaller "
                "model or profile, or ask the operator to raise {}.",
                FormatBytes(needed), name, FormatBytes(limit.value_or(0)), setting);
  };
  JOUST_TRY(check(memory, "the whole budget", "memory_mb"));
  if (wanted.developer.empty()) return {};
  return check(developer_memory, "a developer's quota", "developer_memory_mb");
}

std::optional<std::string> Capacity::Obstacle(std::span<const Allocation> held,
                                              std::span<const Allocation> wanted) const {
  std::vector<Allocation> both(std::from_range, held);
  both.append_range(wanted);
  for (const Allocation& allocation : wanted) {
    const std::string& developer = allocation.developer;
    if (developer.empty()) continue;
    const Usage before = UsageOf(held, developer);
    const Usage after = UsageOf(both, developer);
    if (Exceeds(before.submissions, after.submissions, developer_submissions)) {
      return fmt::format("{} has reached the quota of {} serving at once. Deactivate one.",
                         developer, developer_submissions.value_or(0));
    }
    if (Exceeds(before.memory, after.memory, developer_memory)) {
      return fmt::format("It needs about {} more, which is over {}'s quota of {}. Deactivate one.",
                         FormatBytes(after.memory - before.memory), developer,
                         FormatBytes(developer_memory.value_or(0)));
    }
  }
  const uint64_t before = MemoryOf(held);
  const uint64_t after = MemoryOf(both);
  if (!Exceeds(before, after, memory)) return std::nullopt;
  return fmt::format("It needs about {} more, and the memory budget of {} has too little left.",
                     FormatBytes(after - before), FormatBytes(memory.value_or(0)));
}

}  // namespace joust::control
