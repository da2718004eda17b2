// Gemma 3.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "runtime/convert/decoder.h"

namespace joust::runtime::convert {
namespace {

// In GGUF, every so many layers one sees the whole context. The others have a window, and a rope of
// their own that is never scaled.
void PlanSlidingLayers(ConfigReader& reader, Plan& plan) {
  const auto every = [](uint32_t period) {
    return [period](uint32_t layer) { return (layer + 1) % period != 0; };
  };
  const std::vector<int32_t> sliding =
      SlidingLayers(reader, plan, every(reader.Size("sliding_window_pattern", 6)));
  const auto period = static_cast<uint32_t>(std::ranges::find(sliding, 0) - sliding.begin() + 1);
  for (uint32_t i = 0; i < plan.config.layers; ++i) {
    if ((sliding[i] == 1) != every(period)(i)) reader.Refuse("layer_types in no regular pattern");
  }
  plan.config.window.size = reader.Size("sliding_window");
  plan.config.window.period = period;

  const Json& rope = Member(Member(reader.json(), "rope_parameters"), "sliding_attention");
  if (StringOr(rope, "rope_type", "default") != "default") {
    reader.Refuse("a scaled rope in its sliding layers");
  }
  plan.config.window.rope_theta = reader.Positive(
      rope, "rope_theta", reader.Positive(reader.json(), "rope_local_base_freq", 10'000));
}

// GGUF has no key for query_pre_attn_scalar. This factor on the queries makes up for that.
float QueryCorrection(ConfigReader& reader, const ModelConfig& config) {
  return std::sqrt(static_cast<float>(config.AssumedScoreDivisor()) /
                   reader.Positive(reader.json(), "query_pre_attn_scalar", 256));
}

}  // namespace

void PlanGemma3(ConfigReader& reader, Plan& plan) {
  // Google's own files leave most of these out.
  reader.SetDefaults({{"num_attention_heads", 8},
                      {"num_key_value_heads", 4},
                      {"head_dim", 256},
                      {"max_position_embeddings", 131'072},
                      {"sliding_window", 4096},
                      {"tie_word_embeddings", true}});
  reader.ExpectOneOf("hidden_activation", {"gelu_pytorch_tanh", "gelu_new"});
  reader.Expect("use_bidirectional_attention", false);
  if (!Member(reader.json(), "attn_logit_softcapping").is_null()) {
    reader.Refuse("attn_logit_softcapping");
  }
  if (!Member(reader.json(), "final_logit_softcapping").is_null()) {
    plan.config.final_logit_softcap =
        reader.Positive(reader.json(), "final_logit_softcapping", std::nullopt);
  }
  PlanDecoder(reader, plan, "gemma3", /*default_theta=*/1e6);
  PlanSlidingLayers(reader, plan);
  for (uint32_t i = 0; i < plan.config.layers; ++i) {
    const LayerTensors tensors = TensorsOfLayer(plan.config, i);
    AddAttention(plan, i);
    plan.AddNorm(tensors.post_attention_norm, InLayer(i, "post_attention_layernorm"));
    plan.AddNorm(tensors.feed_forward_norm, InLayer(i, "pre_feedforward_layernorm"));
    AddFeedForward(plan, i);
    plan.AddNorm(tensors.post_feed_forward_norm, InLayer(i, "post_feedforward_layernorm"));
  }
  const float correction = QueryCorrection(reader, plan.config);
  for (TensorPlan& tensor : plan.tensors) {
    if (tensor.name.ends_with("norm.weight")) tensor.shift = 1;  // Gemma stores them less 1.
    if (tensor.name.ends_with("q_norm.weight")) tensor.scale = correction;
  }
}

}  // namespace joust::runtime::convert
