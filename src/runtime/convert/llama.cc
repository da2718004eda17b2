// Llama, and the families that differ from it in details: Mistral, Mixtral and the Qwens.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "runtime/convert/decoder.h"

namespace joust::runtime::convert {
namespace {

void ReadExperts(ConfigReader& reader, ModelConfig& config) {
  constexpr uint32_t kMaxExperts = 512;          // llama.cpp's limit.
  constexpr uint32_t kMaxInAllLayers = 1 << 15;  // Bounds the plan's size. Qwen3-235B has 12,032.
  const bool local = !Member(reader.json(), "num_local_experts").is_null();
  config.experts.count = reader.Size(local ? "num_local_experts" : "num_experts", std::nullopt,
                                     std::min(kMaxExperts, kMaxInAllLayers / config.layers));
  config.experts.used = reader.Size("num_experts_per_tok", std::nullopt, config.experts.count);
}

void AddLayers(ConfigReader& reader, Plan& plan, bool with_experts = false) {
  reader.ExpectOneOf("hidden_act", {"silu", "swish"});
  if (with_experts) ReadExperts(reader, plan.config);
  for (uint32_t i = 0; i < plan.config.layers; ++i) {
    AddAttention(plan, i);
    plan.AddNorm(TensorsOfLayer(plan.config, i).feed_forward_norm,
                 InLayer(i, "post_attention_layernorm"));
    (with_experts ? AddExperts : AddFeedForward)(plan, i);
  }
}

// Unless layer_types says otherwise, the layers from `first` on have the window.
void ReadWindow(ConfigReader& reader, Plan& plan, double first = 0) {
  std::vector<int32_t> sliding =
      SlidingLayers(reader, plan, [&](uint32_t layer) { return layer >= first; });
  if (Member(reader.json(), "sliding_window").is_null()) return;
  if (!std::ranges::contains(sliding, 1)) return;
  plan.config.window.size = reader.Size("sliding_window");
  if (std::ranges::contains(sliding, 0)) plan.config.window.layers = std::move(sliding);
}

// Gives a bias to each matrix whose name in the checkpoint has `part`.
void AddBiases(Plan& plan, std::string_view part) {
  for (const TensorPlan& matrix : std::vector(plan.tensors)) {
    if (!matrix.source.contains(part)) continue;
    plan.AddBias({matrix.name, matrix.rows, matrix.columns},
                 ReplaceAll(matrix.source, ".weight", ""));
    plan.tensors.back().rotary_head = matrix.rotary_head;
  }
}

void PlanDenseQwen(ConfigReader& reader, Plan& plan, std::string family) {
  PlanDecoder(reader, plan, std::move(family));
  if (BoolOr(reader.json(), "use_sliding_window")) {
    ReadWindow(reader, plan, NumberOr(reader.json(), "max_window_layers", 28));
  }
  AddLayers(reader, plan);
}

}  // namespace

void PlanLlama(ConfigReader& reader, Plan& plan) {
  PlanDecoder(reader, plan, "llama");
  AddLayers(reader, plan);
  if (BoolOr(reader.json(), "attention_bias")) AddBiases(plan, ".self_attn.");
  if (BoolOr(reader.json(), "mlp_bias")) AddBiases(plan, ".mlp.");
}

void PlanMistral(ConfigReader& reader, Plan& plan) {
  reader.SetDefaults(
      {{"num_key_value_heads", 8}, {"max_position_embeddings", 131'072}, {"sliding_window", 4096}});
  PlanDecoder(reader, plan, "llama");
  ReadWindow(reader, plan);
  AddLayers(reader, plan);
}

void PlanMinistral3(ConfigReader& reader, Plan& plan) {
  reader.SetDefaults({{"num_key_value_heads", 8},
                      {"head_dim", 128},
                      {"max_position_embeddings", 262'144},
                      {"rms_norm_eps", 1e-5}});
  if (Member(reader.json(), "rope_parameters").is_null())
    reader.Malformed("rope_parameters is missing");
  PlanDecoder(reader, plan, "mistral3");
  ReadWindow(reader, plan);
  AddLayers(reader, plan);
}

void PlanMixtral(ConfigReader& reader, Plan& plan) {
  reader.SetDefaults({{"num_key_value_heads", 8},
                      {"max_position_embeddings", 131'072},
                      {"rms_norm_eps", 1e-5},
                      {"num_experts", 8},
                      {"num_experts_per_tok", 2}});
  PlanDecoder(reader, plan, "llama", /*default_theta=*/1e6);
  ReadWindow(reader, plan);
  AddLayers(reader, plan, /*with_experts=*/true);
}

void PlanQwen2(ConfigReader& reader, Plan& plan) {
  reader.SetDefaults({{"max_position_embeddings", 32'768}, {"sliding_window", 4096}});
  PlanDenseQwen(reader, plan, "qwen2");
}

void PlanQwen3(ConfigReader& reader, Plan& plan) {
  reader.SetDefaults(
      {{"head_dim", 128}, {"max_position_embeddings", 32'768}, {"sliding_window", 4096}});
  PlanDenseQwen(reader, plan, "qwen3");
}

void PlanQwen3Moe(ConfigReader& reader, Plan& plan) {
  reader.SetDefaults({{"num_key_value_heads", 4},
                      {"max_position_embeddings", 32'768},
                      {"sliding_window", 4096},
                      {"norm_topk_prob", false},
                      {"num_experts", 128},
                      {"num_experts_per_tok", 8}});
  // libllama always scales the chosen experts' weights to a sum of 1, and has experts throughout.
  reader.Expect("norm_topk_prob", true);
  if (NumberOr(reader.json(), "decoder_sparse_step", 1) != 1 ||
      !Member(reader.json(), "mlp_only_layers").empty()) {
    reader.Refuse("dense layers among those with experts");
  }
  PlanDecoder(reader, plan, "qwen3moe");
  if (BoolOr(reader.json(), "use_sliding_window")) ReadWindow(reader, plan);
  plan.config.experts.feed_forward = reader.Size("moe_intermediate_size", 768);
  AddLayers(reader, plan, /*with_experts=*/true);
}

}  // namespace joust::runtime::convert
