// LoRA adapters in llama.cpp's GGUF form, as far as a worker can apply them beside their base.
#pragma once

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "runtime/arch/gguf_file.h"
#include "runtime/arch/tensor_info.h"

namespace joust::runtime {

// The matrices of a layer that such an adapter may change.
enum class LoraTarget : uint8_t { kQuery, kKey, kValue, kAttentionOut, kGate, kUp, kDown };

struct LoraTargetInfo {
  LoraTarget target;
  TensorInfo LayerTensors::* tensor;
  std::string_view module;  // Its name within a layer, in transformers and peft.

  bool is_rotated() const { return target == LoraTarget::kQuery || target == LoraTarget::kKey; }
};

inline constexpr auto kLoraTargets = std::to_array<LoraTargetInfo>({
    {LoraTarget::kQuery, &LayerTensors::query, "self_attn.q_proj"},
    {LoraTarget::kKey, &LayerTensors::key, "self_attn.k_proj"},
    {LoraTarget::kValue, &LayerTensors::value, "self_attn.v_proj"},
    {LoraTarget::kAttentionOut, &LayerTensors::attention_out, "self_attn.o_proj"},
    {LoraTarget::kGate, &LayerTensors::gate, "mlp.gate_proj"},
    {LoraTarget::kUp, &LayerTensors::up, "mlp.up_proj"},
    {LoraTarget::kDown, &LayerTensors::down, "mlp.down_proj"},
});

inline constexpr size_t kMaxLoraRank = 512;
inline constexpr const char* kLoraAlphaKey = "adapter.lora.alpha";

// The matrix `changed` becomes itself plus B times A.
struct LoraFactors {
  size_t layer = 0;
  LoraTargetInfo target;
  TensorInfo changed;
  size_t rank = 0;
  std::vector<float> a;  // `rank` rows of changed.columns.
  std::vector<float> b;  // changed.rows rows of `rank`, with the adapter's scale in them.
};

// Passes on each pair of factors in `file`. kCorrupt unless it is an adapter that fits `base` and
// has nothing else in it, with values that are finite and of a plausible size.
Result<> ReadLoraFactors(const GgufFile& file, const ModelConfig& base,
                         const std::function<void(const LoraFactors&)>& use);

// Where a head's row lies once its dimensions are ordered so that rope turns neighbours.
inline size_t Interleaved(size_t row, size_t head) {
  const size_t within = row % head;
  return row - within + 2 * (within % (head / 2)) + within / (head / 2);
}

float RootMeanSquare(std::span<const float> values);

}  // namespace joust::runtime
