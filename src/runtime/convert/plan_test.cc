#include "runtime/convert/plan.h"

#include <nlohmann/json.hpp>

#include "runtime/convert/layout.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust::runtime::convert {
namespace {

Result<Plan> PlanOf(const std::string& model, std::string_view patch = "{}") {
  Json config = JsonFixture("tiny/" + model + "/config.json");
  config.merge_patch(Json::parse(patch));
  return MakePlan(config, model);
}

template <typename T>
T ValueOf(const Plan& plan, const std::string& key) {
  return std::get<T>(plan.config.ToMetadata().at(key));
}

TEST(Plan, CountsMistral24BsParametersFromItsTensors) {
  const Json text = Json::parse(R"({
    "model_type": "mistral", "hidden_size": 5120, "num_hidden_layers": 40, "head_dim": 128,
    "num_attention_heads": 32, "num_key_value_heads": 8, "intermediate_size": 32768,
    "vocab_size": 131072, "rope_theta": 1e8, "sliding_window": null})");
  const Json tower{
      {"model_type", "mistral3"}, {"text_config", text}, {"tie_word_embeddings", true}};
  for (const Json& config : {text, tower}) {
    const Plan plan = Must(MakePlan(config, "24B"));
    EXPECT_EQ(plan.tensors.size(), 363);
    EXPECT_EQ(plan.Parameters(), 23'572'403'200);
    EXPECT_EQ(ValueOf<uint32_t>(plan, "llama.rope.dimension_count"), 128);
    EXPECT_FALSE(plan.config.ToMetadata().contains("llama.attention.sliding_window"));
  }
}

TEST(Plan, AWindowLeavesTheContextWholeAndIs4096UnlessMistralSaysOtherwise) {
  const Plan plan = Must(PlanOf("mistral", R"({"sliding_window": null})"));  // Removes the key.
  EXPECT_EQ(ValueOf<uint32_t>(plan, "llama.attention.sliding_window"), 4096);
  EXPECT_EQ(Must(PlanOf("mistral", R"({"sliding_window": 100})")).config.context_length, 256);
}

TEST(Plan, OldAndNewRopeKeysMayBeMixed) {
  const Plan expected = Must(PlanOf("mistral"));
  for (const char* patch : {R"({"rope_theta": 2000, "rope_parameters": {"rope_theta": null}})",
                            R"({"rope_theta": 2000, "rope_parameters": null,
               "rope_scaling": {"type": "linear", "factor": 2}})",
                            R"({"rope_parameters": {"rope_type": "default", "factor": null},
               "rope_scaling": {"type": "linear", "factor": 2}})"}) {
    const Plan plan = Must(PlanOf("mistral", patch));
    EXPECT_TRUE(plan.config.ToMetadata() == expected.config.ToMetadata()) << patch;
    EXPECT_THAT(plan.warnings, testing::IsEmpty());
  }
}

TEST(Plan, AMissingThetaIsTheFamilysOwnWithAWarning) {
  const Plan plan = Must(PlanOf("mixtral", R"({"rope_parameters": null})"));
  EXPECT_EQ(ValueOf<float>(plan, "llama.rope.freq_base"), 1e6);
  EXPECT_THAT(plan.warnings, testing::ElementsAre(testing::HasSubstr("no rope_theta")));
}

TEST(Plan, RefusesVariantsThatWouldRunWrongly) {
  const std::vector<std::tuple<const char*, const char*, const char*>> cases{
      {"mistral3", R"({"text_config": {"model_type": "mistral4"}})", "mistral4"},
      {"mistral", R"({"rope_parameters": {"rope_type": "yarn", "beta_fast": 8}})", "YaRN"},
      {"mistral", R"({"layer_types": ["full_attention", "chunked_attention"]})", "layer_types"},
      {"qwen3-moe", R"({"norm_topk_prob": false})", "norm_topk_prob"},
      {"qwen3-moe", R"({"mlp_only_layers": [0]})", "dense layers"},
      {"gemma3-reward", R"({"layer_types": ["full_attention", "sliding_attention"]})", "pattern"},
      {"gemma3-reward", R"({"use_bidirectional_attention": true})", "bidirectional"}};
  for (const auto& [model, patch, text] : cases) {
    EXPECT_TRUE(Fails(PlanOf(model, patch), Code::kUnsupported, text)) << patch;
  }
  EXPECT_TRUE(Fails(PlanOf("mixtral", R"({"num_experts_per_tok": 4})"), Code::kCorrupt, "1 to 3"));
}

TEST(Layout, EveryPrefixOfATextTowerGivesTheSameNames) {
  for (const std::string prefix :
       {"language_model.model.", "model.language_model.", "model.language_model.model."}) {
    EXPECT_EQ(CanonicalName(prefix + "norm.weight"), "model.norm.weight");
  }
  for (const std::string prefix : {"", "language_model.", "model.language_model."}) {
    EXPECT_EQ(CanonicalName(prefix + "lm_head.weight"), "lm_head.weight");
  }
  EXPECT_EQ(CanonicalName("model.vision_tower.ln_pre.weight"), "");
}

TEST(Layout, AHeadIsTiedIfTheConfigAllowsItAndItIsAbsentOrACopy) {
  const StoredTensors stored =
      InCanonicalLayout(Must(OpenSafetensors(Fixture("tiny/mistral3/model.safetensors"), "")));
  const StoredTensor* embedding = &stored.at("model.embed_tokens.weight");
  const auto has_head = [&](const char* patch, const StoredTensor* head) {
    Plan plan = Must(PlanOf("mistral3", patch));
    Must(ResolveTiedHead(plan, embedding, head));
    return std::ranges::contains(plan.tensors, "output.weight", &TensorPlan::name);
  };
  for (const char* tied :
       {R"({"tie_word_embeddings": true})", R"({"text_config": {"tie_word_embeddings": true}})"}) {
    EXPECT_FALSE(has_head(tied, nullptr));
    EXPECT_FALSE(has_head(tied, embedding));
    EXPECT_TRUE(has_head(tied, &stored.at("lm_head.weight")));
  }
  EXPECT_TRUE(has_head("{}", nullptr));  // Which the converter then misses.
}

}  // namespace
}  // namespace joust::runtime::convert
