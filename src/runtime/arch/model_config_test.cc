#include "runtime/arch/model_config.h"

#include <nlohmann/json.hpp>

#include "runtime/arch/gguf_file.h"
#include "runtime/arch/tensor_info.h"
#include "runtime/convert/plan.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust::runtime {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

ModelConfig ConfigOfFile(const std::string& model) {
  return Must(GgufFile::Open(Converted("tiny/" + model))).config();
}

// The sizes of meta-llama/Meta-Llama-3-8B, under the keys of llama.cpp's converter.
Metadata Llama3Keys() {
  return {{"general.architecture", "llama"},      {"llama.block_count", 32U},
          {"llama.context_length", 8192U},        {"llama.embedding_length", 4096U},
          {"llama.feed_forward_length", 14'336U}, {"llama.attention.head_count", 32U},
          {"llama.attention.head_count_kv", 8U},  {"llama.rope.freq_base", 500'000.0F}};
}

TEST(ModelConfig, AConvertedDecoderHasTheValuesOfItsConfigJson) {
  const Json json = JsonFixture("tiny/mistral/config.json");
  const ModelConfig config = ConfigOfFile("mistral");
  EXPECT_EQ(config.family, "llama");
  for (const auto& [key, value] :
       std::map<std::string, uint32_t>{{"num_hidden_layers", config.layers},
                                       {"max_position_embeddings", config.context_length},
                                       {"vocab_size", config.vocabulary},
                                       {"hidden_size", config.hidden},
                                       {"intermediate_size", config.feed_forward},
                                       {"num_attention_heads", config.heads},
                                       {"num_key_value_heads", config.KvHeads()},
                                       {"head_dim", config.KeySize()},
                                       {"sliding_window", config.window.size}}) {
    EXPECT_EQ(value, json.at(key).get<uint32_t>()) << key;
  }
  EXPECT_EQ(config.NormEpsilon(), json.at("rms_norm_eps").get<float>());
  EXPECT_THAT(config.rope, FieldsAre(2000.0F, 24U, "linear", 2.0F, std::nullopt, std::nullopt, 0,
                                     std::nullopt, std::nullopt));
}

TEST(ModelConfig, WindowsExpertsAndLabelsSurviveTheFile) {
  EXPECT_THAT(ConfigOfFile("gemma3").window, FieldsAre(24, ElementsAre(), 2, 200));
  EXPECT_THAT(ConfigOfFile("qwen3-moe").experts, FieldsAre(3, 2, 20));
  EXPECT_TRUE(ConfigOfFile("distilbert-reward").classifier.relu_pooler);
  const ModelConfig guard = ConfigOfFile("bert-guard");
  EXPECT_THAT(guard.classifier.labels, ElementsAre("toxic", "polite", "threat", "insult"));
  EXPECT_EQ(guard.classifier.multi_label, true);
  EXPECT_FALSE(guard.IsCausal());
  EXPECT_EQ(guard.CacheBytesPerToken(), 0);
}

TEST(ModelConfig, WritesExactlyTheKeysThatItRead) {
  Metadata keys = Llama3Keys();
  keys["joust.classifier.multi_label"] = false;
  EXPECT_TRUE(ModelConfig::FromMetadata(keys).ToMetadata() == keys);
  EXPECT_TRUE(ModelConfig().ToMetadata().empty());
}

TEST(ModelConfig, AKeyOfAnotherTypeOrFamilyCountsAsAbsent) {
  Metadata keys = Llama3Keys();
  keys["llama.attention.head_count_kv"] = std::vector<int32_t>{8, 4};
  keys["qwen2.attention.key_length"] = 64U;
  const ModelConfig config = ModelConfig::FromMetadata(keys);
  EXPECT_EQ(config.KvHeads(), 32);
  EXPECT_EQ(config.KeySize(), 128);
  EXPECT_EQ(config.KeyOf(&config.kv_heads), "llama.attention.head_count_kv");
  EXPECT_EQ(config.KeyOf(&config.rope.theta), "llama.rope.freq_base");
}

TEST(ModelConfig, ACacheHoldsKeysAndValuesInHalfPrecision) {
  // A gibibyte for the whole context of 8,192 tokens.
  ModelConfig config = ModelConfig::FromMetadata(Llama3Keys());
  EXPECT_EQ(config.CacheBytesPerToken(), (1 << 30) / 8192);
  // Our kernels add two scales for each head, and pad the values.
  EXPECT_EQ(config.CpuCacheBytesPerToken(), 32 * 8 * ((128 + 128) * 2 + 8));
  config.key_size = config.value_size = 80;
  EXPECT_EQ(config.CpuCacheBytesPerToken(), 32 * 8 * ((80 + 96) * 2 + 8));
  EXPECT_EQ(ModelConfig().CacheBytesPerToken(), 0);
}

TEST(ModelConfig, QwenSlidesFromMaxWindowLayersOn) {
  Json json = JsonFixture("tiny/qwen2/config.json");
  json.merge_patch(Json::parse(R"({"use_sliding_window": true, "sliding_window": 16,
                                   "max_window_layers": 1, "layer_types": null})"));
  const ModelConfig config =
      ModelConfig::FromMetadata(Must(convert::MakePlan(json, "qwen2")).config.ToMetadata());
  EXPECT_FALSE(config.HasWindow(0));
  EXPECT_TRUE(config.HasWindow(1));
  EXPECT_FALSE(ConfigOfFile("qwen2").HasWindow(1));
}

TEST(TensorInfo, HasTheNamesAndShapesOfLlamaCppsFiles) {
  const LayerTensors tensors = TensorsOfLayer(ModelConfig::FromMetadata(Llama3Keys()), 31);
  EXPECT_THAT(tensors.query, FieldsAre("blk.31.attn_q.weight", 4096, 4096));
  EXPECT_THAT(tensors.key, FieldsAre("blk.31.attn_k.weight", 1024, 4096));
  EXPECT_THAT(tensors.down, FieldsAre("blk.31.ffn_down.weight", 4096, 14'336));
  EXPECT_EQ(tensors.attention_norm.bias_name(), "blk.31.attn_norm.bias");
}

}  // namespace
}  // namespace joust::runtime
