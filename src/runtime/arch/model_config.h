// A model's architecture. The converter fills it from config.json and writes it to the GGUF file,
// and whatever runs or measures the model reads it back from there.
#pragma once

#include <algorithm>
#include <functional>
#include <string_view>

#include "runtime/arch/metadata.h"

namespace joust::runtime {

// What follows from a family's name, which no key states.
struct FamilyTraits {
  std::string_view name;
  // RMS norms, rotary positions and a gated feed-forward block. Otherwise layer norms with biases,
  // learned positions and GELU.
  bool llama_like = false;
  // The file orders a head's dimensions so that rope turns neighbours. Otherwise it turns i with
  // i + head / 2, as transformers does.
  bool interleaved_rope = false;
  bool qkv_bias = false;  // Of a family that is llama_like.
  bool qk_norm = false;   // Each head's queries and keys are normalized before rope.
  bool encoder = false;   // It sees the whole text, and normalizes after each half of a layer.
  // It scales its embedding, gates with GELU, normalizes the output of each half of a layer too,
  // and gives its sliding layers a rope of their own.
  bool gemma_like = false;

  bool is_known() const { return !name.empty(); }
};

// Each field is one GGUF key, by the list in model_config.cc. A field that is zero, false or empty
// stands for an absent key; where such a value could be meant, the field is an optional. Nothing is
// validated: a config read from a file may hold any numbers, and the functions are safe for all.
struct ModelConfig {
  static constexpr uint32_t kMaxSize = 1 << 24;  // The most that Joust accepts for any size.
  static constexpr uint32_t kMeanPooling = 1;    // llama.cpp's numbers.
  static constexpr uint32_t kClassifierPooling = 4;

  std::string family;  // As GGUF names it, so Mistral's is "llama".
  uint32_t layers = 0;
  uint32_t context_length = 0;
  uint32_t vocabulary = 0;  // Many files leave it to the embedding's shape.
  uint32_t segments = 0;    // An encoder's token types.
  uint32_t hidden = 0;
  uint32_t feed_forward = 0;
  std::optional<float> rms_norm_epsilon, layer_norm_epsilon;
  float final_logit_softcap = 0;

  uint32_t heads = 0;
  std::optional<uint32_t> kv_heads, key_size, value_size;
  std::optional<bool> causal;
  float query_growth = 0;  // Ministral 3 lengthens its queries beyond rope.original_context.

  struct Rope {
    std::optional<float> theta;
    std::optional<uint32_t> dimensions;  // Those of a head that it turns.
    std::optional<std::string> scaling;  // "linear", "yarn" or "none".
    std::optional<float> factor, attention_factor;
    std::optional<uint32_t> original_context;  // Before YaRN lengthened it.
    float yarn_gain_divisor = 0;  // transformers' mscale_all_dim. With 1, YaRN has no gain.
    std::optional<float> yarn_fast_turns, yarn_slow_turns;
  } rope;

  struct SlidingWindow {
    uint32_t size = 0;            // The positions that a token sees, its own included.
    std::vector<int32_t> layers;  // 1 for each layer that has the window. If empty, all have.
    uint32_t period = 0;          // Gemma 3 says instead that every so many layers one has none,
    float rope_theta = 0;         // and gives the others a rope of their own.
  } window;

  struct Experts {
    uint32_t count = 0;
    uint32_t used = 0;          // For each token.
    uint32_t feed_forward = 0;  // Of each expert, if it is not the model's.
  } experts;

  struct Classifier {
    std::vector<std::string> labels;
    std::vector<std::string> encoder_labels;  // The same, where llama.cpp looks for an encoder's.
    std::optional<bool> multi_label;          // Each label is a question of its own.
    uint32_t pooling = 0;                     // Of an encoder.
    bool relu_pooler = false;                 // As in DistilBERT. Otherwise it ends in tanh.
    // Marks a reward head that Joust trained: the tokens of context that preceded each reply.
    uint32_t trained_context = 0;
  } classifier;

  // `lookup` gives the value of a GGUF key. One of the wrong type counts as absent.
  using Lookup = std::function<std::optional<MetadataValue>(const std::string& key)>;
  static ModelConfig Read(const Lookup& lookup);
  static ModelConfig FromMetadata(const Metadata& metadata);
  Metadata ToMetadata() const;

  // The GGUF key of one of this object's fields, for messages: config.KeyOf(&config.layers).
  std::string KeyOf(const void* field) const;

  FamilyTraits traits() const;  // All false for a family that Joust does not convert.

  // These apply GGUF's defaults for absent keys.
  uint32_t KvHeads() const { return kv_heads.value_or(std::max(heads, 1U)); }
  uint32_t KeySize() const { return key_size.value_or(hidden / std::max(heads, 1U)); }
  uint32_t ValueSize() const { return value_size.value_or(hidden / std::max(heads, 1U)); }
  float NormEpsilon() const { return rms_norm_epsilon.value_or(layer_norm_epsilon.value_or(0)); }
  bool IsCausal() const { return causal.value_or(true); }
  bool HasWindow(size_t layer) const;
  // What a reader of the file divides attention's scores by the root of. No key states it.
  uint32_t AssumedScoreDivisor() const;

  // Of keys and values over all layers. 0 for an encoder, which keeps nothing between requests.
  uint64_t CacheBytesPerToken() const;  // In half precision, as libllama and vLLM have them.
  // The same on our CPU kernels, which have padding and scales, if they run this family.
  uint64_t CpuCacheBytesPerToken() const;
};

}  // namespace joust::runtime
