#include "runtime/arch/model_config.h"

#include <array>

namespace joust::runtime {
namespace {

constexpr auto kFamilies = std::to_array<FamilyTraits>({
    {.name = "llama", .llama_like = true, .interleaved_rope = true},
    {.name = "mistral3", .llama_like = true, .interleaved_rope = true},
    {.name = "qwen2", .llama_like = true, .qkv_bias = true},
    {.name = "qwen3", .llama_like = true, .qk_norm = true},
    {.name = "qwen3moe", .llama_like = true, .qk_norm = true},
    {.name = "gemma3", .llama_like = true, .qk_norm = true, .gemma_like = true},
    {.name = "gpt2"},
    {.name = "bert", .encoder = true},
});

// Calls visit(key, field) for every field. The family comes first, as most keys begin with it.
// llama.cpp ignores the keys that begin with "joust".
void VisitFields(auto& config, const auto& visit) {
  visit("general.architecture", config.family);
  const std::string& family = config.family;
  visit(family + ".block_count", config.layers);
  visit(family + ".context_length", config.context_length);
  visit(family + ".vocab_size", config.vocabulary);
  visit("tokenizer.ggml.token_type_count", config.segments);
  visit(family + ".embedding_length", config.hidden);
  visit(family + ".feed_forward_length", config.feed_forward);
  visit(family + ".attention.layer_norm_rms_epsilon", config.rms_norm_epsilon);
  visit(family + ".attention.layer_norm_epsilon", config.layer_norm_epsilon);
  visit(family + ".final_logit_softcapping", config.final_logit_softcap);
  visit(family + ".attention.head_count", config.heads);
  visit(family + ".attention.head_count_kv", config.kv_heads);
  visit(family + ".attention.key_length", config.key_size);
  visit(family + ".attention.value_length", config.value_size);
  visit(family + ".attention.causal", config.causal);
  visit(family + ".attention.temperature_scale", config.query_growth);
  visit(family + ".rope.freq_base", config.rope.theta);
  visit(family + ".rope.dimension_count", config.rope.dimensions);
  visit(family + ".rope.scaling.type", config.rope.scaling);
  visit(family + ".rope.scaling.factor", config.rope.factor);
  visit(family + ".rope.scaling.attn_factor", config.rope.attention_factor);
  visit(family + ".rope.scaling.original_context_length", config.rope.original_context);
  visit(family + ".rope.scaling.yarn_log_multiplier", config.rope.yarn_gain_divisor);
  visit(family + ".rope.scaling.yarn_beta_fast", config.rope.yarn_fast_turns);
  visit(family + ".rope.scaling.yarn_beta_slow", config.rope.yarn_slow_turns);
  visit(family + ".attention.sliding_window", config.window.size);
  visit("joust.attention.sliding_layers", config.window.layers);
  visit(family + ".attention.sliding_window_pattern", config.window.period);
  visit(family + ".rope.freq_base_swa", config.window.rope_theta);
  visit(family + ".expert_count", config.experts.count);
  visit(family + ".expert_used_count", config.experts.used);
  visit(family + ".expert_feed_forward_length", config.experts.feed_forward);
  visit("joust.classifier.labels", config.classifier.labels);
  visit(family + ".classifier.output_labels", config.classifier.encoder_labels);
  visit("joust.classifier.multi_label", config.classifier.multi_label);
  visit(family + ".pooling_type", config.classifier.pooling);
  visit("joust.classifier.relu_pooler", config.classifier.relu_pooler);
  visit("joust.reward.context_tokens", config.classifier.trained_context);
}

// A field as the type in which its key is stored.
template <typename T>
T Unwrap(const T& field) {
  return field;
}
template <typename T>
T Unwrap(const std::optional<T>& field) {
  return field.value_or(T());
}

}  // namespace

ModelConfig ModelConfig::Read(const Lookup& lookup) {
  ModelConfig config;
  VisitFields(config, [&](const std::string& key, auto& field) {
    const std::optional<MetadataValue> value = lookup(key);
    if (!value) return;
    if (const auto* typed = std::get_if<decltype(Unwrap(field))>(&*value)) field = *typed;
  });
  return config;
}

ModelConfig ModelConfig::FromMetadata(const Metadata& metadata) {
  return Read([&](const std::string& key) {
    return metadata.contains(key) ? std::optional(metadata.at(key)) : std::nullopt;
  });
}

Metadata ModelConfig::ToMetadata() const {
  Metadata metadata;
  VisitFields(*this, [&]<typename T>(const std::string& key, const T& field) {
    if (field != T()) metadata[key] = Unwrap(field);
  });
  return metadata;
}

std::string ModelConfig::KeyOf(const void* field) const {
  std::string found;
  VisitFields(*this, [&](const std::string& key, const auto& each) {
    if (&each == field) found = key;
  });
  return found;
}

FamilyTraits ModelConfig::traits() const {
  const auto* found = std::ranges::find(kFamilies, family, &FamilyTraits::name);
  return found == kFamilies.end() ? FamilyTraits() : *found;
}

bool ModelConfig::HasWindow(size_t layer) const {
  constexpr uint32_t kUsualPeriod = 6;
  if (window.size == 0) return false;
  if (traits().gemma_like)
    return (layer + 1) % (window.period > 0 ? window.period : kUsualPeriod) != 0;
  return layer >= window.layers.size() || window.layers[layer] != 0;
}

uint32_t ModelConfig::AssumedScoreDivisor() const {
  const bool is_gemma_27b = traits().gemma_like && layers == 62;
  return is_gemma_27b ? hidden / std::max(heads, 1U) : KeySize();
}

uint64_t ModelConfig::CacheBytesPerToken() const {
  if (!IsCausal()) return 0;
  return (uint64_t{KeySize()} + ValueSize()) * sizeof(int16_t) * KvHeads() * layers;
}

uint64_t ModelConfig::CpuCacheBytesPerToken() const {
  if (!IsCausal() || !traits().is_known()) return CacheBytesPerToken();
  const auto padded = [](uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; };
  const uint64_t shorts = padded(KeySize(), 4) + padded(ValueSize(), 32);
  return (shorts * sizeof(int16_t) + 2 * sizeof(float)) * KvHeads() * layers;
}

}  // namespace joust::runtime
