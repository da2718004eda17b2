#include "control/deploy/nvidia_cards.h"

#include <algorithm>

#include "base/subprocess.h"
#include "base/text.h"

namespace joust::control {
namespace {

// "0, GPU-5d3e..., 00000000:01:00.0, 81000, 81559, NVIDIA H100". Null for any other line, and for a
// card that `visible` leaves out.
std::optional<model::Gpu> ParseCard(std::string_view line,
                                    const std::optional<std::string>& visible) {
  constexpr size_t kSlotLength = std::string_view("0000:01:00.0").size();
  std::vector<std::string_view> columns = Split(line, ',');
  if (columns.size() < 6) return std::nullopt;
  for (std::string_view& column : columns) column = Trim(column);
  const std::optional<uint64_t> free = ParseNumber<uint64_t>(columns[3]);
  const std::optional<uint64_t> total = ParseNumber<uint64_t>(columns[4]);
  const auto names_it = [&](std::string_view word) {
    return Trim(word) == columns[0] || (word.contains('-') && columns[1].starts_with(Trim(word)));
  };
  if (!free || !total || (visible && std::ranges::none_of(Split(*visible, ','), names_it))) {
    return std::nullopt;
  }
  return model::Gpu{.name = std::string(columns[1]),
                    .description = std::string(columns[5]),
                    .free = *free << 20,
                    .total = *total << 20,
                    .slot = AsciiLower(Tail(columns[2], kSlotLength)),
                    .uuid = std::string(columns[1])};
}

}  // namespace

Result<std::vector<model::Gpu>> ListNvidiaCards(const Environment& env) {
  constexpr Seconds kPatience{60};
  std::vector<model::Gpu> cards;
  const Result<std::unique_ptr<Subprocess>> child =
      Subprocess::Start({"nvidia-smi",
                         {"--query-gpu=index,uuid,pci.bus_id,memory.free,memory.total,name",
                          "--format=csv,noheader,nounits"}});
  if (!child) return cards;
  std::string complaint;
  for (const Stopwatch waited; waited.Elapsed() < kPatience;) {
    if (const std::optional<std::string> line = (*child)->ReadLine(Seconds(0.1))) {
      if (auto card = ParseCard(*line, env("CUDA_VISIBLE_DEVICES")))
        cards.push_back(*std::move(card));
      if (complaint.empty()) complaint = Excerpt(TrimEnd(*line, ". "), 200);
    } else if (const std::optional<Subprocess::End> ending = (*child)->Ending()) {
      if (ending->succeeded) return cards;
      break;
    }
  }
  return Fail(Code::kUnavailable, "nvidia-smi cannot list the cards ({}). Check NVIDIA's driver.",
              complaint.empty() ? "it says nothing" : complaint);
}

std::vector<model::Gpu> MatchCards(std::vector<model::Gpu> cards, std::string_view choice,
                                   std::span<const model::Gpu> gpus) {
  for (model::Gpu& card : cards) {
    const auto same = std::ranges::find(gpus, card.slot, &model::Gpu::slot);
    if (same != gpus.end()) card.name = same->name;
  }
  if (choice != model::kAllGpus)
    std::erase_if(cards, std::not_fn(&model::Gpu::is_open_to_libllama));
  return cards;
}

}  // namespace joust::control
