#include "wire/settings.h"

#include <nlohmann/json.hpp>

#include "support/testing.h"

namespace joust::wire {
namespace {

Result<SubmitRequest> Parse(std::string_view text) { return ParseSubmitRequest(Json::parse(text)); }

TEST(SubmitRequest, TheDefaultsAreChaiverses) {
  EXPECT_EQ(
      ToJson(Must(Parse(R"({"model_repo": "a/b", "formatter": null})")).settings.generation),
      Json::parse(R"({"temperature": 1, "top_p": 1, "min_p": 0, "top_k": 40, "presence_penalty": 0,
                            "frequency_penalty": 0, "repetition_penalty": 1, "stopping_words": ["\n"],
                            "max_input_tokens": 1024, "best_of": 8, "max_output_tokens": 64})"));
}

TEST(SubmitRequest, TheFormatterMayBeAutoOrAPreset) {
  const model::Settings open =
      Must(Parse(R"({"model_repo": "a/b", "formatter": " Auto", "fix_mistral_regex": true})"))
          .settings;
  EXPECT_TRUE(open.auto_formatter && open.fix_mistral_regex);
  EXPECT_EQ(Must(SettingsFrom(ToJson(open))), open);
  const model::Settings named = Must(Amend(open, {{"formatter", "gemma"}})).settings;
  EXPECT_EQ(named.formatter.response_template, "<start_of_turn>model\n");
  EXPECT_THAT(named.generation.stopping_words, testing::ElementsAre("\n", "<end_of_turn>"));
  EXPECT_TRUE(
      Fails(Amend(open, {{"formatter", "jinja"}}), Code::kInvalid, "auto, chaiverse, chatml"));
}

TEST(SubmitRequest, EverySettingSurvivesARoundTripWithoutTheToken) {
  const model::Settings settings{
      .model_repo = "a/b@v2",
      .model_name = "name",
      .quantization = model::Quantization::kQ4,
      .reward_model = "c/d",
      .generation = {{0.5, 0.95, 0.05, 60, 0.1, -0.2, 1.1}, {"</s>", "You:"}, 2048, 96, 128, 512},
      .formatter = {"1", "2", "3", "4", "5", true},
      .reward_formatter = {"", "", "6", "7", "8"}};
  Json request = ToJson(settings);
  request["hf_auth_token"] = " hf_secret\n";
  const SubmitRequest parsed = Must(ParseSubmitRequest(request));
  EXPECT_EQ(parsed.settings, settings);
  EXPECT_EQ(parsed.hub_token, "hf_secret");
}

TEST(SubmitRequest, AllFaultsComeInOneMessage) {
  const auto outcome =
      Parse(R"({"profile": "q5", "reward_repo": "a b", "hf_auth_token": "my secret", "colour": 1,
      "generation_params": {"top_p": 1.5, "best_of": 0, "top_k": 2.5, "temperature": "hot",
                            "presence_penalty": -3, "stopping_words": [""], "top_q": 1},
      "formatter": {"bot_template": "{mesage}"}, "reward_formatter": []})");
  for (const char* fault :
       {"model_repo is missing", "profile must be q8, q4, f16 or q4cal", "reward_repo: 'a b'",
        "hf_auth_token", "colour is not a setting",
        "generation_params.top_p must be a number from 0 to 1, not 1.5",
        "best_of must be a whole number from 1 to 128", "top_k must be a whole", "temperature must",
        "presence_penalty must be a number from -2 to 2", "stopping_words must",
        "generation_params.top_q", "formatter.bot_template has the unknown placeholder {mesage}",
        "reward_formatter must be an object"}) {
    EXPECT_TRUE(Fails(outcome, Code::kInvalid, fault)) << fault;
  }
  EXPECT_FALSE(outcome.error().message.contains("secret"));
}

TEST(SubmitRequest, AStrayKeyGetsTheOneThatWasMeant) {
  const auto cases = std::to_array<std::pair<const char*, const char*>>({
      {R"("profiel": "q4")", "profiel is not a setting; did you mean profile?"},
      {R"("Model Name": "x")", "Model Name is not a setting; did you mean model_name?"},
      {R"("hf_token": "x")", "hf_token is not a setting; did you mean hf_auth_token?"},
      {R"("generation_params": {"temprature": 1})",
       "generation_params.temprature is not a setting; did you mean temperature?"},
      {R"("generation_params": {"max_tokens": 1})",
       "did you mean max_input_tokens or max_output_tokens?"},
      {R"("temperature": 1)",
       "temperature is not a setting here; did you mean temperature under generation_params?"},
      {R"("bestof": 1)", "did you mean best_of under generation_params?"},
      {R"("generation_params.top_k": 1)", "did you mean top_k under generation_params?"},
      {R"("sampling": {"min_p": 0})", "did you mean min_p under generation_params?"},
      {R"("generation_params": {"bot_template": ""})",
       "did you mean bot_template under formatter?"},
      {R"("formatter": {"profile": "q4"})", "did you mean profile at the top level?"},
      {R"("colour": 1)", "colour is not a setting; those here are model_repo, model_name, "},
  });
  for (const auto& [member, advice] : cases) {
    EXPECT_TRUE(Fails(Parse(fmt::format(R"({{"model_repo": "a/b", {}}})", member)), Code::kInvalid,
                      advice));
  }
}

TEST(SubmitRequest, TheSubjectOfARefusalIsThePathOfItsFirstFault) {
  for (const auto& [member, path] : std::map<std::string, std::string>{
           {R"("profile": "q5", "colour": 1)", "profile"},
           {R"("reward_repo": "a b")", "reward_repo"},
           {R"("generation_params": {"top_p": 2})", "generation_params.top_p"},
           {R"("generation_params": {"top_q": 1})", "generation_params.top_q"},
           {R"("formatter": {"bot_template": "{"})", "formatter.bot_template"},
           {R"("reward_formatter": [])", "reward_formatter"},
           {R"("hf_auth_token": 1)", "hf_auth_token"},
       }) {
    const auto outcome = Parse(fmt::format(R"({{"model_repo": "a/b", {}}})", member));
    ASSERT_FALSE(outcome) << member;
    EXPECT_EQ(outcome.error().subject, path);
  }
  EXPECT_EQ(Parse("[]").error().subject, "");
}

TEST(StoredSettings, AreReadWithoutTheRulesForRequests) {
  const Json row = Json::parse(R"({"model_repo": "a/b", "profile": "q4", "withdrawn_option": 1,
    "generation_params": {"best_of": 500, "top_k": -1, "stopping_words": []},
    "formatter": {"bot_template": "{mesage}"}})");
  ASSERT_FALSE(ParseSubmitRequest(row));
  const model::Settings expected{
      .model_repo = "a/b",
      .quantization = model::Quantization::kQ4,
      .generation = {.sampling = {.top_k = -1}, .stopping_words = {}, .best_of = 500},
      .formatter = {.bot_template = "{mesage}"}};
  EXPECT_EQ(Must(SettingsFrom(row)), expected);
  EXPECT_TRUE(Fails(Amend(expected, nullptr), Code::kInvalid, "best_of must be"));

  const model::Settings blend{.model_name = "twins", .members = {"a_v1", "a_v1"}};
  EXPECT_EQ(Must(SettingsFrom(ToJson(blend))), blend);
  EXPECT_TRUE(Fails(SettingsFrom(Json::object()), Code::kCorrupt, "backup"));
}

}  // namespace
}  // namespace joust::wire
