#include "runtime/engine/reranker.h"

#include <nlohmann/json.hpp>

#include "runtime/convert/convert.h"
#include "support/models.h"
#include "support/testing.h"
#include "support/watched_backend.h"

namespace joust::runtime {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

Reranker::Scores Score(const Path& gguf, const std::string& context,
                       const std::vector<std::string>& replies) {
  Reranker reranker(ModelOf(gguf));
  return Must(reranker.Score({"", "", "", "{message}", ""}, {.history = {{"user", context}}},
                             {1024}, replies));
}

TEST(Reranker, ScoresAtF16MatchTransformers) {
  const Json expected = JsonFixture("rewards.json");
  for (const char* model : {kMiniLm, "tiny/bert-reward", "tiny/gpt2-reward", "tiny/llama-reward"}) {
    const std::vector<double> truth = expected[model];
    const auto [context, rewards] =
        Score(Converted(model), expected["context"], expected["replies"]);
    EXPECT_EQ(context, expected["context"].get<std::string>());
    EXPECT_THAT(rewards, Pointwise(DoubleNear(5e-3), truth)) << model;
    double worst = 0;
    for (size_t i = 0; i < truth.size(); ++i)
      worst = std::max(worst, std::abs(rewards[i] - truth[i]));
    fmt::println("  {}: scores differ by at most {:.5f}", model, worst);
  }
}

TEST(Reranker, TheServedQuantizationStaysClose) {
  const Json expected = JsonFixture("rewards.json");
  EXPECT_THAT(
      Score(Converted(kMiniLm, model::Quantization::kQ8), expected["context"], expected["replies"])
          .rewards,
      Pointwise(DoubleNear(0.15), expected[kMiniLm].get<std::vector<double>>()));
}

TEST(Reranker, ASharedContextGivesTheScoresOfOneByOne) {
  const Path gguf = Converted("tiny/llama-reward", model::Quantization::kQ8);
  const std::string context = Must(ReadFile(Fixture("passage.txt"))).substr(0, 300);
  std::vector<std::string> replies{"", " same", " same"};
  for (char letter = 'a'; letter < 'j'; ++letter) replies.emplace_back(3, letter);
  const std::vector<double> together = Score(gguf, context, replies).rewards;
  for (size_t i = 0; i < replies.size(); ++i) {
    EXPECT_EQ(together[i], Score(gguf, context, {replies[i]}).rewards[0]);
  }
}

class CausalRerankerTest : public testing::Test {
 protected:
  Result<std::vector<double>> Rewards(const std::string& context,
                                      Reranker::Context reading = {4000},
                                      const net::Cancelled& cancelled = {}) {
    return reranker
        .Score({"", "", "", "{message}", ""}, {.history = {{"user", context}}}, reading, replies,
               cancelled)
        .transform([](const Reranker::Scores& scores) { return scores.rewards; });
  }

  const std::string passage = fmt::format("{0}{0}{0}", Must(ReadFile(Fixture("passage.txt"))));
  const std::vector<std::string> replies{" the sea", " a long night"};
  const Path gguf = WithLongContext("tiny/llama-reward");
  std::unique_ptr<WatchedBackend> owner = std::make_unique<WatchedBackend>(BackendOf(gguf));
  WatchedBackend& backend = *owner;
  Reranker reranker{{std::move(owner), TokenizerOf(gguf)}, 4096};
};

TEST_F(CausalRerankerTest, ALaterTurnRunsOnlyWhatIsNewAndScoresTheSame) {
  const std::string longer = passage + " And then it rained.";
  const std::vector<double> expected =
      Must(Rewards(longer, {.max_tokens = 4000, .cache_prompt = false}));
  ASSERT_GT(backend.tokens, 2 * BackendLimits().prefill);
  EXPECT_EQ(backend.open, 0);
  Must(Rewards(passage));
  backend.tokens = 0;
  EXPECT_EQ(Must(Rewards(longer)), expected);
  EXPECT_LT(backend.tokens, kCacheBlock);
}

TEST_F(CausalRerankerTest, CancelledScoringStopsBeforeTheNextPass) {
  for (const size_t passes : {0, 2}) {
    const auto cancelled = [&] { return backend.batches >= passes; };
    EXPECT_TRUE(Fails(Rewards(passage, {.max_tokens = 4000, .cache_prompt = false}, cancelled),
                      Code::kCancelled));
    EXPECT_EQ(backend.batches, passes);
    EXPECT_EQ(backend.open, 0);
  }
}

// Looking for the first padding token would pool at the end of the first turn, for every reply.
TEST(Reranker, PoolsAtTheLastTokenEvenIfPaddingIsTheEndToken) {
  const TempFolder folder;
  copy(Fixture("tiny/llama-reward"), folder.path());
  Json config = JsonFixture("tiny/llama-reward/config.json");
  config["pad_token_id"] = config["eos_token_id"];
  Must(WriteFile(folder / "config.json", config.dump()));
  const Path gguf = folder / "out.gguf";
  Must(convert::Convert(*storage::hub::OpenFolder(folder.path()), gguf, model::Quantization::kF16,
                        {}));

  const std::vector<std::string> replies{" the sea", " a long night"};
  const std::vector<double> rewards = Must(Reranker(ModelOf(gguf))
                                               .Score({"", "", "", "{message}</s>", ""},
                                                      {.history = {{"user", "Hi"}}}, {64}, replies))
                                          .rewards;
  EXPECT_NE(rewards[0], rewards[1]);
  const Tokens whole = TokenizerOf(gguf).EncodeWithBos({{"Hi</s> the sea", true}});
  EXPECT_THAT(whole, testing::Contains(2));
  EXPECT_EQ(rewards[0], LastOutput(*BackendOf(gguf), whole).front());
}

TEST(Reranker, OldContextMakesWayForTheWholeReply) {
  std::string context;
  for (int i = 0; i < 600; ++i) context += fmt::format("word {} ", i);
  const std::string start = " The supply boat leaves at seven, and the skipper owes me a";
  for (const char* model : {"tiny/bert-reward", "tiny/gpt2-reward"}) {
    const auto [kept, rewards] =
        Score(Converted(model), context, {start + " favour", start + " story"});
    EXPECT_LT(kept.size(), context.size());
    EXPECT_TRUE(context.ends_with(kept));
    EXPECT_NE(rewards[0], rewards[1]);
    EXPECT_EQ(Score(Converted(model), context, {context}).rewards.size(), 1);
  }
}

}  // namespace
}  // namespace joust::runtime
