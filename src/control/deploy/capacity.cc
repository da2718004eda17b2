#include "control/deploy/capacity.h"

#include <map>
#include <ranges>
#include <set>

#include "base/text.h"
#include "control/deploy/placement.h"
#include "model/gpu.h"

namespace joust::control {
namespace {

constexpr uint64_t kOverhead = uint64_t{96} << 20;
// That covers a reward model's activations too, so one with a worker to itself adds only this.
constexpr uint64_t kIdleProcess = uint64_t{32} << 20;
constexpr uint64_t kRequestsAtOnce = 4;
constexpr uint64_t kKeptPrompts = 64;  // As in PrefixCache.
constexpr uint64_t kGuardTokens = 2048;
constexpr uint64_t kJudgeTokens = 4096;

// On a GPU, libllama sets memory aside for the activations and the logits of a whole batch.
uint64_t WithWorkspace(const Capacity& capacity, const model::ModelFacts& model, uint64_t weights) {
  constexpr uint64_t kLargestWorkspace = uint64_t{1536} << 20;
  if (!capacity.has_gpus || model.is_encoder()) return weights;
  return weights + std::min(weights, kLargestWorkspace);
}

uint64_t ScorerWeights(const Capacity& capacity, const model::ModelFacts& model) {
  return WithWorkspace(capacity, model, WeightBytes(model, model::kScorerQuantization));
}

// A guard or a judge, which holds one text at a time.
WorkerSpec ScorerWorker(const Capacity& capacity, const Weights& weights,
                        const model::ModelFacts& model, uint64_t tokens) {
  const uint64_t bytes = ScorerWeights(capacity, model) +
                         std::min(capacity.cache_limit, tokens * model.cache_bytes_per_token);
  WorkerSpec spec = SpecFor(weights, kOverhead + bytes);
  if (!model.is_encoder()) spec.scorer_memory = bytes;
  return spec;
}

// vLLM refuses to start unless one full context fits.
uint64_t LeastCacheOfVllm(const Findings& findings) {
  constexpr uint64_t kSpareTokens = 512;  // It counts the cache in blocks, and keeps one back.
  return (findings.weights.vllm_context + kSpareTokens) * findings.model.cache_bytes_per_token;
}

// `cache` is what the load would take at 16 bits.
VllmDemand DemandOfVllm(const Findings& findings, uint64_t cache, bool on_gpus) {
  // Its processes, CUDA's graphs and the activations of a batch, which grow with the model.
  constexpr uint64_t kLeastOverhead = uint64_t{2} << 30;
  const model::ModelFacts& model = findings.model;
  const bool is_q8 = findings.weights.vllm_quantization == model::Quantization::kQ8;
  VllmDemand demand{.weights = 2 * model.parameters,
                    .cache = std::max(cache, LeastCacheOfVllm(findings)),
                    .overhead = kLeastOverhead + model.parameters / 16,
                    .attention_heads = model.attention_heads};
  // It sets aside four adapters of its highest rank.
  if (findings.weights.vllm_takes_adapters) demand.overhead += model.parameters / 8;
  if (on_gpus && is_q8) {
    // FP8 leaves the embedding and the head at 16 bits.
    constexpr uint64_t kMostInEnds = 1'500'000'000;
    demand.weights = model.parameters + std::min(model.parameters / 3, kMostInEnds);
  } else if (!on_gpus && !is_q8) {
    demand.weights *= 2;  // It computes in float32.
    demand.cache *= 2;
  }
  return demand;
}

// What a worker of `memory` bytes must give up of `spare` to fit in `room`. Nothing if that would
// not do.
uint64_t CutToFit(uint64_t memory, uint64_t spare, std::optional<uint64_t> room) {
  const uint64_t excess = memory - std::min(memory, room.value_or(memory));
  return excess <= spare ? excess : 0;
}

// What a worker takes of the cards that vLLM may use. A guard has had its room set aside.
uint64_t ShareOfCards(const WorkerSpec& spec, bool has_gpus) {
  const uint64_t scorer =
      has_gpus && spec.scorer_memory > 0 ? model::kGpuOverhead + spec.scorer_memory : 0;
  if (spec.vllm) return VllmShareOf(*spec.vllm, 1) + scorer;
  if (!has_gpus || !spec.weights.guard.empty()) return 0;
  return spec.weights.model.empty() ? scorer : model::kGpuOverhead + spec.memory - spec.spare_cache;
}

uint64_t UsageOfCards(std::span<const Allocation> allocations, bool has_gpus) {
  std::map<std::string, uint64_t> shares;
  for (const Allocation& allocation : allocations) {
    for (const WorkerSpec& spec : WithRewardWorkers(allocation.workers)) {
      shares[spec.name] = std::max(shares[spec.name], ShareOfCards(spec, has_gpus));
    }
  }
  return std::ranges::fold_left(std::views::values(shares), uint64_t{0}, std::plus());
}

bool NeedsVllm(const Allocation& allocation) {
  return std::ranges::any_of(allocation.workers,
                             [](const WorkerSpec& spec) { return spec.vllm.has_value(); });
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
    for (const WorkerSpec& spec : WithRewardWorkers(allocation.workers)) {
      workers[spec.name] = std::max(workers[spec.name], spec.memory);
      workers[fmt::format("{}/{}", spec.name, spec.weights.adapter)] = spec.adapter_memory;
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

// Blocks of 32 weights share a scale.
uint64_t WeightBytes(const model::ModelFacts& model, model::Quantization quantization) {
  if (model.file_bytes > 0) return model.file_bytes;
  constexpr std::array<uint64_t, 4> kBlockBytes{34, 18, 64, 18};  // In the order of Quantization.
  return model.parameters / 32 * kBlockBytes[std::to_underlying(quantization)];
}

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
  const bool on_vllm = findings.weights.on_vllm();
  const bool on_gpus = on_vllm ? vllm_has_gpus : has_gpus;
  const auto cache_for = [&](uint64_t load) {
    return std::min(cache_limit,
                    load * findings.model.cache_bytes_per_token + kept(findings.model));
  };
  const uint64_t cache =
      cache_for(std::max(kRequestsAtOnce * tokens, on_gpus ? model::kGpuCacheTokens : 0));
  const uint64_t reward = ScorerWeights(*this, findings.reward) +
                          tokens * findings.reward.cache_bytes_per_token + kept(findings.reward);
  const uint64_t reward_on_gpu = findings.reward.is_encoder() ? 0 : reward;
  WorkerSpec spec = SpecFor(findings.weights, kOverhead);
  if (spec.shared_reward) {
    spec.shared_reward->memory = kIdleProcess + reward;
    spec.shared_reward->scorer_memory = reward_on_gpu;
  } else {
    spec.memory += reward;
    spec.scorer_memory = reward_on_gpu;
  }
  if (!spec.weights.adapter.empty())
    spec.adapter_memory = findings.model.adapter.value_or(model::AdapterFacts()).bytes;

  // A smaller cache is better than a second card, or the CPU.
  if (on_vllm) {
    VllmDemand& demand = spec.vllm.emplace(DemandOfVllm(findings, cache, on_gpus));
    demand.cache -= CutToFit(VllmShareOf(demand, 1) + model::kGpuOverhead + reward_on_gpu,
                             demand.cache - LeastCacheOfVllm(findings), largest_vllm_card);
    spec.memory += VllmShareOf(demand, 1);
  } else {
    spec.memory +=
        cache + WithWorkspace(*this, findings.model,
                              WeightBytes(findings.model, submission.settings.quantization));
    spec.spare_cache = cache - cache_for(kRequestsAtOnce * tokens);
    const uint64_t cut = CutToFit(spec.memory, spec.spare_cache, largest_gpu);
    spec.memory -= cut;
    spec.spare_cache -= cut;
  }
  if (submission.settings.is_hosted()) {
    spec.upstream =
        model::ParseUpstream("", submission.settings.model_repo).value_or(model::Upstream());
    spec.upstream.key = submission.upstream_key;
  }
  return spec;
}

WorkerSpec Capacity::GuardWorker(const model::ModelFacts& guard,
                                 const std::string& artifact) const {
  return ScorerWorker(*this, {.guard = artifact}, guard, kGuardTokens);
}

WorkerSpec Capacity::JudgeWorker(const model::ModelFacts& judge,
                                 const std::string& artifact) const {
  return ScorerWorker(*this, {.judge = artifact}, judge, kJudgeTokens);
}

std::optional<uint64_t> Capacity::Spare(std::span<const Allocation> held) const {
  const uint64_t used = MemoryOf(held);
  return memory.transform([used](uint64_t budget) { return budget - std::min(budget, used); });
}

Result<> Capacity::CheckAlone(const Allocation& wanted) const {
  const auto check = [](uint64_t needed, std::optional<uint64_t> limit, std::string_view name,
                        std::string_view remedy) -> Result<> {
    if (!Exceeds(0, needed, limit)) return {};
    return Fail(Code::kNoSpace,
                "It needs about {} of memory, and {} is {}, so it can never fit. Choose a smaller "
                "model or profile, or ask the operator to {}.",
                FormatBytes(needed), name, FormatBytes(limit.value_or(0)), remedy);
  };
  const uint64_t needed = MemoryOf({&wanted, 1});
  JOUST_TRY(check(needed, memory, "the whole budget", "raise memory_mb"));
  if (NeedsVllm(wanted)) {
    JOUST_TRY(check(UsageOfCards({&wanted, 1}, has_gpus), vllm_cards, "the room on vLLM's cards",
                    "add a card"));
  }
  if (wanted.developer.empty()) return {};
  return check(needed, developer_memory, "a developer's quota", "raise developer_memory_mb");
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
  // Unlike Joust's engine, vLLM cannot fall back to the CPU.
  if (std::ranges::any_of(wanted, NeedsVllm) &&
      Exceeds(UsageOfCards(held, has_gpus), UsageOfCards(both, has_gpus), vllm_cards)) {
    return fmt::format("vLLM's cards, with their {}, have too little left.",
                       FormatBytes(vllm_cards.value_or(0)));
  }
  const uint64_t before = MemoryOf(held);
  const uint64_t after = MemoryOf(both);
  if (!Exceeds(before, after, memory)) return std::nullopt;
  return fmt::format("It needs about {} more, and the memory budget of {} has too little left.",
                     FormatBytes(after - before), FormatBytes(memory.value_or(0)));
}

}  // namespace joust::control
