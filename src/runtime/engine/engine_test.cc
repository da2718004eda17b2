#include "runtime/engine/engine.h"

#include "base/text.h"
#include "runtime/arch/gguf_file.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust::runtime {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

wire::PredictRequest Question() {
  return {.conversation = {"Pip is a cook.", "", "Pip", "You", {{"user", "How do I boil an egg?"}}},
          .generation = {.max_output_tokens = 24},
          .seed = 1};
}

TEST(Engine, ReturnsTheCandidateThatTheRewardModelLikesBest) {
  const Path reward = Converted(kMiniLm, model::Quantization::kQ8);
  const auto engine = Must(
      Engine::Load({Converted(kSmolLm, model::Quantization::kQ8), reward, {.threads = 2}}, {}));
  const wire::Prediction prediction = Must(engine->Predict(Question()));
  EXPECT_EQ(prediction.model_input,
            "Pip's Persona: Pip is a cook.\n####\n\n<START>\nYou: How do I boil an egg?\nPip:");
  ASSERT_EQ(prediction.candidates.size(), 8);

  Reranker scorer(ModelOf(reward));
  const auto score = [&](const std::string& reply) {
    return Must(scorer.Score({}, Question().conversation, {1024}, {&reply, 1})).rewards[0];
  };
  for (const auto& [text, given, tokens, hit_limit, is_echo] : prediction.candidates) {
    EXPECT_EQ(given, score(text));
    EXPECT_TRUE(is_echo || given <= score(prediction.model_output)) << text;
    EXPECT_FALSE(text.empty() || text.starts_with(' ') || text.contains('\n')) << text;
  }
}

TEST(Engine, AnEmptyCandidateNeverBeatsOneWithText) {
  const auto engine =
      Must(Engine::Load({Converted("tiny/gpt2"), Converted("tiny/bert-reward")}, {}));
  wire::PredictRequest request = Question();
  request.generation.stopping_words = {"a", "e", "i", "o", "u", "t", "s", "n"};
  int empty_scored_best = 0;
  for (uint64_t seed = 0; seed < 40; ++seed) {
    request.seed = seed;
    const wire::Prediction prediction = Must(engine->Predict(request));
    const auto& all = prediction.candidates;
    empty_scored_best +=
        std::ranges::max(all, {}, &wire::Prediction::Candidate::reward).text.empty() ? 1 : 0;
    EXPECT_EQ(prediction.model_output.empty(),
              std::ranges::all_of(all, &std::string::empty, &wire::Prediction::Candidate::text));
  }
  EXPECT_GT(empty_scored_best, 0);
}

// With some seeds, the search model scores a mere echo highest.
TEST(Engine, AnEchoNeverBeatsARealReply) {
  const auto engine = Must(Engine::Load({Converted(kDistilGpt2, model::Quantization::kQ8),
                                         Converted(kMiniLm, model::Quantization::kQ8),
                                         {.threads = 2}},
                                        {}));
  wire::PredictRequest request{.conversation = {.history = {{"user", "Hello!"}}},
                               .generation = {.max_output_tokens = 8, .best_of = 32}};
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    request.seed = seed;
    const wire::Prediction prediction = Must(engine->Predict(request));
    const auto top =
        std::ranges::max(prediction.candidates, {}, &wire::Prediction::Candidate::reward);
    if (!top.is_echo) continue;
    EXPECT_NE(prediction.model_output, top.text);
    EXPECT_FALSE(prediction.Ranked().front().is_echo);
    return;
  }
  FAIL() << "No seed gave an echo the highest score.";
}

TEST(Engine, TellsTheRestsOfALongUnfinishedMessageApart) {
  const auto engine = Must(Engine::Load({Converted("tiny/llama"), Converted(kMiniLm)}, {}));
  wire::PredictRequest request = Question();
  request.generation.max_output_tokens = 3;
  request.conversation.history.push_back({"Pip", ReplaceAll(std::string(900, '.'), ".", "egg ")});
  request.conversation.continue_final_message = true;
  const wire::Prediction prediction = Must(engine->Predict(request));
  const auto [worst, best] =
      std::ranges::minmax(prediction.candidates, {}, &wire::Prediction::Candidate::reward);
  EXPECT_LT(worst.reward, best.reward);
  EXPECT_TRUE(std::ranges::none_of(prediction.candidates, &wire::Prediction::Candidate::is_echo));
}

TEST(Engine, ShortensTheInputToGpt2sContextAndSaysSoOnce) {
  std::vector<std::string> warnings;
  const Reporter reporter{.log = [&](Level level, const std::string& text) {
    if (level == Level::kWarning) warnings.push_back(text);
  }};
  const auto engine = Must(Engine::Load(
      {.model = Converted(kDistilGpt2, model::Quantization::kQ8), .settings = {.threads = 2}},
      reporter));
  wire::PredictRequest request = Question();
  request.generation = {.stopping_words = {}, .best_of = 1};
  request.ignore_eos = true;
  Must(engine->Predict(request));
  std::string& message = request.conversation.history[0].text;
  for (int i = 0; i < 2000; ++i) message += " and";
  const wire::Prediction prediction = Must(engine->Predict(request));
  EXPECT_EQ(prediction.input_tokens, 960);
  EXPECT_EQ(prediction.output_tokens, 64);
  EXPECT_TRUE(prediction.model_input.starts_with("Pip's Persona: Pip is a cook."));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("shortened to 960 tokens")));
}

TEST(Engine, StopsAtTheEndTokenUnlessToldToIgnoreIt) {
  const auto engine = Must(Engine::Load(
      {.model = Converted(kSmolLm, model::Quantization::kQ8), .settings = {.threads = 2}}, {}));
  wire::CompletionRequest request{
      .prompts =
          {"<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n"
           "<|im_start|>user\nWhat is the capital of France?<|im_end|>\n<|im_start|>assistant\n"},
      .sampling = {.temperature = 0},
      .max_tokens = 30};
  const wire::Completion::Choice stopped = Must(engine->Complete(request)).choices.at(0);
  EXPECT_EQ(stopped.text, "The capital of France is Paris.");  // As transformers writes it.
  EXPECT_FALSE(stopped.hit_limit);
  request.ignore_eos = true;
  const wire::Completion full = Must(engine->Complete(request));
  EXPECT_EQ(full.completion_tokens, 30);
  EXPECT_THAT(full.choices.at(0).text, testing::Not(HasSubstr("<|im_end|>")));
}

TEST(Engine, ALiveRequestPassesABackgroundOneWhereverThatIsPaused) {
  // At each pause of the background request, in its model or its reward model, a live one runs from
  // start to end. The cache holds only one of them.
  wire::PredictRequest request = Question();
  request.generation = {
      .stopping_words = {}, .max_input_tokens = 100, .max_output_tokens = 3, .best_of = 2};
  std::unique_ptr<Engine> engine;
  std::vector<std::string> live_replies;
  const auto traffic = std::make_shared<Traffic>(Descriptor(), [&](Seconds) {
    live_replies.push_back(Must(engine->Predict(request)).model_output);
    return Seconds(1000);
  });
  const size_t three_blocks =
      3 * kCacheBlock *
      Must(GgufFile::Open(Converted("tiny/gpt2"))).config().CpuCacheBytesPerToken();
  engine = Must(Engine::Load({Converted("tiny/gpt2"),
                              Converted("tiny/bert-reward"),
                              {.threads = 2, .cache_bytes = three_blocks},
                              traffic},
                             {}));
  wire::PredictRequest background = request;
  background.background = true;
  EXPECT_EQ(Must(engine->Predict(background)).yielded, Seconds(0));

  const Traffic::LiveRequest elsewhere = traffic->Enter();
  const wire::Prediction prediction = Must(engine->Predict(background));
  constexpr size_t kPauses = size_t{3 + 2} * 5;  // Five in each pass of the two models.
  EXPECT_THAT(live_replies, testing::SizeIs(kPauses));
  EXPECT_THAT(live_replies, testing::Each(prediction.model_output));
  EXPECT_EQ(prediction.yielded, kPauses * Seconds(1000));
}

TEST(Engine, OnlyLiveRequestsCountAsTraffic) {
  const auto traffic = std::make_shared<Traffic>();
  const auto engine = Must(Engine::Load({.model = Converted("tiny/gpt2"), .traffic = traffic}, {}));
  bool seen = false;
  const auto watch = [&] {
    seen |= traffic->IsLive();
    return false;
  };
  wire::PredictRequest request = Question();
  for (const bool background : {true, false}) {
    request.background = background;
    Must(engine->Predict(request, watch));
    EXPECT_EQ(std::exchange(seen, false), !background);
  }
  Must(engine->Complete({.prompts = {"Hi"}}, watch));
  EXPECT_TRUE(seen);
  EXPECT_FALSE(traffic->IsLive());
}

TEST(Engine, RefusesModelsInTheWrongRole) {
  EXPECT_TRUE(
      Fails(Engine::Load({Converted("tiny/gpt2-reward")}, {}), Code::kUnsupported, "--reward"));
  EXPECT_TRUE(Fails(Engine::Load({Converted("tiny/gpt2"), Converted("tiny/gpt2")}, {}),
                    Code::kUnsupported, "no classification head"));
}

}  // namespace
}  // namespace joust::runtime
