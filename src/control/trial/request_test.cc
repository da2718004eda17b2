#include "control/trial/request.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "control/trial/rules.h"
#include "support/testing.h"
#include "wire/settings_file.h"

namespace joust::control {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TrialRequest RequestFromYaml(const std::string& yaml) {
  const auto find = [](const std::string& id) -> Result<Submission> {
    if (id != "pip_v1") return Fail(Code::kNotFound, "There is no submission '{}'.", id);
    return Submission{.settings = {"acme/pip"},
                      .findings = {.model = {"acme/pip", "abc"}, .weights = {"pip.gguf"}}};
  };
  return ReadTrialRequest(Must(wire::ParseSettings(yaml, "trial")), find);
}

std::vector<std::string> ContenderNames(const TrialRequest& request) {
  std::vector<std::string> names;
  names.reserve(request.entries.size());
  for (const TrialEntry& entry : request.entries) names.push_back(entry.contender.name);
  return names;
}

TEST(TrialRequest, AGridIsEveryCombinationOverTheSharedSettings) {
  const TrialRequest request = RequestFromYaml(R"(
settings: {formatter: auto, generation_params: {best_of: 2}}
grid:
  model_repo: [/run7/checkpoint-100, /run7/checkpoint-200]
  generation_params.temperature: [0.7, "1"]
  profile: q4
contenders:
  - {model_name: shipped, model_repo: acme/pip-v3, generation_params.top_k: 5}
baseline: shipped)");
  ASSERT_THAT(request.faults, IsEmpty());
  EXPECT_THAT(
      ContenderNames(request),
      ElementsAre("checkpoint-100,temperature=0.7", "checkpoint-100,temperature=1",
                  "checkpoint-200,temperature=0.7", "checkpoint-200,temperature=1", "shipped"));
  const model::Settings& third = request.entries[2].request.settings;
  EXPECT_EQ(third.model_repo, "/run7/checkpoint-200");
  EXPECT_EQ(third.generation.sampling.temperature, 0.7);
  EXPECT_EQ(third.quantization, model::Quantization::kQ4);
  const model::Settings& shipped = request.entries[4].request.settings;
  EXPECT_EQ(shipped.generation.best_of, 2);
  EXPECT_EQ(shipped.generation.sampling.top_k, 5);
  EXPECT_EQ(shipped.quantization, model::Quantization::kQ8);
  EXPECT_EQ(request.plan.baseline, 4);
  EXPECT_EQ(request.plan.factors.size(), 2);
  EXPECT_EQ(request.conversations.size(), 50);
}

TEST(TrialRequest, NamesAreAsShortAsTellsThemApart) {
  EXPECT_THAT(
      ContenderNames(RequestFromYaml("contenders: [/a/run1/step-5, /a/run2/step-5, /a/b, /a/b]")),
      ElementsAre("run1/step-5", "run2/step-5", "b", "b#2"));
  EXPECT_THAT(ContenderNames(RequestFromYaml("contenders: [a/m, b/m, 'https://h.test/v1#gpt']")),
              ElementsAre("a/m", "b/m", "hosted:gpt"));
}

TEST(TrialRequest, TheSharedModelEntersUnlessAListedContenderUsesIt) {
  EXPECT_THAT(ContenderNames(RequestFromYaml("settings: {model_repo: a/new}\ncontenders: [a/old]")),
              ElementsAre("new", "old"));
  EXPECT_THAT(ContenderNames(RequestFromYaml(
                  "settings: {model_repo: a/new}\ncontenders: [{model_name: x}, {model_name: y}]")),
              ElementsAre("x", "y"));
}

TEST(TrialRequest, ASubmissionKeepsItsWeightsUnlessTheyAreChanged) {
  const TrialRequest request = RequestFromYaml(R"(
settings: {generation_params: {best_of: 2}}
contenders: [pip_v1, {submission: pip_v1, profile: q4}, {submission: pip_v1, model_repo: a/b}])");
  ASSERT_THAT(request.faults, IsEmpty());
  EXPECT_EQ(request.entries[0].request.settings, model::Settings{"acme/pip"});
  EXPECT_EQ(request.entries[0].findings.weights.model, "pip.gguf");
  EXPECT_EQ(request.entries[1].findings, (Findings{.model = {"acme/pip", "abc"}}));
  EXPECT_EQ(request.entries[2].findings, Findings());
}

TEST(TrialRequest, EveryFaultIsNamedOnceAndNoSecretIs) {
  const TrialRequest request = RequestFromYaml(R"(
settings: {model_repo: a/b, generation_params: {top_p: 2}}
grid: {temperature: [0.5, 1], profile: [q4, q3], formatter: []}
contenders: [absent_v1, {model_name: x}, {model_name: x}]
baseline: nobody
judge: reward:a/b
judge_key: "sk-secret"
rubric: Be kind.
turns: 9
require: [emty_rate<1, mean_length<long, cut_rate]
jugde: none)");
  EXPECT_THAT(
      request.faults,
      testing::UnorderedElementsAre(
          HasSubstr("settings: generation_params.top_p"), HasSubstr("formatter has no values"),
          HasSubstr("did you mean temperature under generation_params"), HasSubstr("q3"),
          HasSubstr("contenders[0]: There is no submission"), HasSubstr("'x' is taken"),
          HasSubstr("baseline is 'nobody'"), HasSubstr("judge_key is only for a hosted"),
          HasSubstr("rubric is read only"), HasSubstr("turns"),
          HasSubstr("did you mean empty_rate"), HasSubstr("no limit"), HasSubstr("has none of"),
          HasSubstr("did you mean judge")));
  EXPECT_THAT(request.faults, testing::Each(testing::Not(HasSubstr("sk-secret"))));
}

TEST(TrialRequest, AGridBeyondTheLimitIsRefusedWithoutBeingExpanded) {
  std::string yaml = "settings: {model_repo: a/b}\ngrid:\n";
  for (int key = 0; key < 40; ++key) yaml += fmt::format("  key{}: [1, 2, 3]\n", key);
  EXPECT_THAT(RequestFromYaml(yaml).faults, ElementsAre(HasSubstr("at most 200 contenders")));
}

TEST(TrialRequest, AnyShapeOfAnyKeyIsReadWithoutAnException) {
  for (const std::string_view key : kTrialKeys) {
    for (const char* value :
         {"[]", "{}", "[[1]]", "[null]", "[{a: 1}]", "{a: []}", "true", "-1.5", "''"}) {
      EXPECT_NO_THROW(RequestFromYaml(fmt::format("{}: {}", key, value))) << key << ": " << value;
    }
  }
}

TEST(TrialRequest, AVeryLongPathIsAnUnknownKeyAndAPathCannotUndoAPreset) {
  const Json deep{
      {"settings", {{"model_repo", "a/b"}, {ReplaceAll(std::string(200'000, 'a'), "a", "a."), 1}}}};
  EXPECT_THAT(ReadTrialRequest(deep, {}).faults, ElementsAre(HasSubstr("is not a setting")));
  EXPECT_THAT(
      RequestFromYaml("settings: {formatter: chatml}\n"
                      "contenders: [{model_repo: a/b, formatter.truncate_by_message: true}]")
          .faults,
      ElementsAre(HasSubstr("cannot change a formatter that is chosen by its name")));
}

TEST(TrialRequest, ASharedKeyGoesToOneHostAlone) {
  const std::string trial = "upstream_key: sk-1\ncontenders: [a/b, 'https://one.test#x', ";
  const TrialRequest request = RequestFromYaml(trial + "'https://one.test#y']");
  EXPECT_THAT(request.faults, IsEmpty());
  EXPECT_EQ(request.entries[0].request.upstream_key, "");
  EXPECT_EQ(request.entries[2].request.upstream_key, "sk-1");
  EXPECT_THAT(RequestFromYaml(trial + "'https://two.test#y']").faults,
              ElementsAre(HasSubstr("several hosts")));
}

TEST(TrialRules, CompareAFigureWithANumberOrWithTheBaseline) {
  const Json best{{"empty_rate", 0.02}, {"mean_length", 130}, {"unsafe_rate", nullptr}};
  const auto holds = [&](const char* rule, const Json& baseline = {{"mean_length", 100}}) {
    return BoolOr(ApplyRule(rule, best, baseline), "passed");
  };
  for (const char* rule :
       {"empty_rate<=0.02", "Empty_Rate < 3 %", "empty_rate==.02", "mean_length>baseline",
        "mean_length ≤ 1.5*baseline", "mean_length>=baseline+30", "mean_length<baseline+31%"}) {
    EXPECT_TRUE(holds(rule)) << rule;
  }
  for (const char* rule :
       {"empty_rate<0.02", "empty_rate>2%", "mean_length<baseline*1.2", "unsafe_rate<1"}) {
    EXPECT_FALSE(holds(rule)) << rule;
  }
  EXPECT_FALSE(holds("mean_length>baseline", Json()));
}

std::vector<std::string> Sampled(size_t size, uint64_t seed, const std::vector<int>& stream) {
  ConversationSample sample(size, seed);
  for (const int each : stream) sample.Add({{.history = {{"user", std::to_string(each)}}}});
  std::vector<std::string> drawn;
  for (const auto& [each, place] : std::move(sample).Take()) {
    drawn.push_back(fmt::format("{} {}", each.conversation.history[0].text, each.seed));
  }
  return drawn;
}

TEST(ConversationSample, DependsOnTheSeedAndNotOnTheOrderAndALargerOneHoldsASmaller) {
  std::vector stream(std::from_range, std::views::iota(0, 100));
  const std::vector<std::string> ten = Sampled(10, 0, stream);
  std::ranges::reverse(stream);
  EXPECT_EQ(Sampled(10, 0, stream), ten);
  EXPECT_THAT(Sampled(30, 0, stream), testing::IsSupersetOf(ten));
  EXPECT_NE(Sampled(10, 1, stream), ten);
  const std::vector<std::string> copies = Sampled(10, 0, {7, 7});
  ASSERT_EQ(copies.size(), 2);
  EXPECT_NE(copies[0], copies[1]);
}

}  // namespace
}  // namespace joust::control
