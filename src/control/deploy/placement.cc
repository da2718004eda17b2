#include "control/deploy/placement.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace joust::control {
namespace {

// A loaded worker's cache may not have grown yet, so its whole share stays out of the total.
uint64_t UnpromisedOn(const model::Gpu& gpu, std::span<const Placement> others) {
  uint64_t free = gpu.free;
  uint64_t total = gpu.total;
  for (const Placement& other : others) {
    const auto share = other.on_gpus.find(gpu.name);
    if (share == other.on_gpus.end()) continue;
    total -= std::min(total, share->second);
    if (!other.loaded) free -= std::min(free, share->second);
  }
  return std::min(free, total);
}

// On `count` cards like the first of `cards`, which are sorted by their free memory.
std::optional<Placement> SpreadVllm(const VllmDemand& demand, uint64_t scorer,
                                    std::span<const model::Gpu> cards, size_t count) {
  const model::Gpu& first = cards.front();
  const uint64_t share = VllmShareOf(demand, count);
  Placement placement;
  for (const model::Gpu& card : cards) {
    if (placement.vllm_cards.size() == count) break;
    if (card.description != first.description || card.free < share) continue;
    placement.vllm_cards.push_back(card);
    placement.on_gpus[card.name] = share;
  }
  if (placement.vllm_cards.size() < count) return std::nullopt;
  if (scorer == 0 || !first.is_open_to_libllama()) return placement;
  placement.choice = first.name;
  placement.on_gpus[first.name] += model::kGpuOverhead + scorer;
  if (placement.on_gpus[first.name] > first.free) return std::nullopt;
  return placement;
}

}  // namespace

Result<Placement> PlaceWorker(uint64_t bytes, std::vector<model::Gpu> gpus,
                              std::span<const Placement> others,
                              std::optional<uint64_t> host_memory) {
  for (model::Gpu& gpu : gpus) gpu.free = UnpromisedOn(gpu, others);
  const std::vector<model::Gpu> chosen = model::ChooseGpus(bytes, gpus);
  Placement placement{.choice = model::ChoiceOf(chosen)};
  for (const model::Gpu& gpu : chosen) {
    // libllama deals layers out in proportion to free memory.
    const double share =
        static_cast<double>(gpu.room()) / static_cast<double>(model::RoomOn(chosen));
    placement.on_gpus[gpu.name] =
        model::kGpuOverhead + static_cast<uint64_t>(share * static_cast<double>(bytes));
  }
  if (!chosen.empty()) return placement;

  uint64_t left = host_memory.value_or(UINT64_MAX);
  for (const Placement& other : others) left -= std::min(left, other.on_host);
  if (bytes <= left) return Placement{.on_host = bytes};
  return Fail(Code::kNoSpace,
              "It needs about {} in one place, and the GPUs have {} left and the machine {}. "
              "Deactivate another model, or choose a smaller profile.",
              FormatBytes(bytes), FormatBytes(model::RoomOn(gpus)), FormatBytes(left));
}

Result<Placement> PlaceVllm(const WorkerSpec& spec, std::vector<model::Gpu> cards,
                            std::span<const Placement> others) {
  const VllmDemand demand = spec.vllm.value_or(VllmDemand());
  for (model::Gpu& card : cards) card.free = UnpromisedOn(card, others);
  SetRoomAsideForGuard(cards);
  std::ranges::stable_sort(cards, std::greater(), &model::Gpu::free);
  for (size_t count = 1; count <= cards.size() && demand.attention_heads % count == 0; count *= 2) {
    for (size_t first = 0; first + count <= cards.size(); ++first) {
      const auto placement =
          SpreadVllm(demand, spec.scorer_memory, std::span(cards).subspan(first), count);
      if (placement) return *placement;
    }
  }
  return Fail(Code::kNoSpace,
              "vLLM needs about {} on one card, or that split over several of one kind, and the "
              "emptiest card has {} left. Deactivate another model, choose a smaller profile, "
              "or ask the operator to lower cache_mb.",
              FormatBytes(VllmShareOf(demand, 1) + spec.scorer_memory),
              FormatBytes(cards.empty() ? 0 : cards.front().free));
}

void SetRoomAsideForGuard(std::span<model::Gpu> cards) {
  constexpr uint64_t kRoomForGuard = uint64_t{2560} << 20;  // The default one, with the overhead.
  for (model::Gpu& card : cards | std::views::reverse) {
    if (!card.is_open_to_libllama()) continue;
    card.free -= std::min(card.free, kRoomForGuard);
    return;
  }
}

uint64_t VllmShareOf(const VllmDemand& demand, size_t cards) {
  return demand.overhead + (demand.weights + demand.cache) / cards;
}

uint64_t BudgetOf(std::span<const model::Gpu> gpus) {
  uint64_t bytes = 0;
  for (const model::Gpu& gpu : gpus) bytes += gpu.integrated ? 0 : gpu.room();
  return bytes;
}

}  // namespace joust::control
