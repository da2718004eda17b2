// The cards that vLLM can use. It needs only CUDA, so it may see cards that libllama does not.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/env.h"
#include "base/result.h"
#include "model/gpu.h"

namespace joust::control {

// For when libllama sees none of them.
inline constexpr std::string_view kCardsNeedABackend =
    "vLLM can use the cards, but libllama cannot. Install NVIDIA's Vulkan driver, or name a CUDA "
    "backend of ggml in GGML_BACKEND_PATH.";

// Asks nvidia-smi. Without that program there are none, and a failure of it is kUnavailable. Each
// is named by its UUID. CUDA_VISIBLE_DEVICES narrows them down.
Result<std::vector<model::Gpu>> ListNvidiaCards(const Environment& env);

// Keeps those that `choice` allows. Each gets the name that it has among `gpus`, which are
// libllama's for that choice, so that the ledger counts a card once.
std::vector<model::Gpu> MatchCards(std::vector<model::Gpu> cards, std::string_view choice,
                                   std::span<const model::Gpu> gpus);

}  // namespace joust::control
