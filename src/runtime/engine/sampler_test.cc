#include "runtime/engine/sampler.h"

#include <cmath>

#include <numbers>
#include "support/testing.h"

namespace joust::runtime {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

// How often each token comes up, from probabilities 0.1, 0.4, 0.2 and 0.3.
void ExpectShares(const model::Sampling& settings, const std::vector<double>& expected) {
  constexpr int kDraws = 40'000;
  std::vector<float> logits{1, 4, 2, 3};
  for (float& logit : logits) logit = std::log(logit);
  Sampler sampler(settings, 1, 0, {}, {});
  std::vector<double> shares(logits.size());
  for (int i = 0; i < kDraws; ++i) {
    const auto [token, log_probability] = Must(sampler.Sample(logits));
    ASSERT_NEAR(std::exp(log_probability), expected[token], 1e-6);
    shares[token] += 1.0 / kDraws;
  }
  EXPECT_THAT(shares, Pointwise(DoubleNear(0.01), expected));
}

Tokens Draws(Sampler sampler, const std::vector<float>& logits, size_t count) {
  Tokens tokens(count);
  for (Token& token : tokens) token = Must(sampler.Sample(logits)).token;
  return tokens;
}

TEST(Sampler, TopKOfZeroMinusOneOrBeyondTheVocabularyIsNoLimit) {
  for (const int top_k : {0, -1, 4, 1000}) ExpectShares({.top_k = top_k}, {0.1, 0.4, 0.2, 0.3});
}

TEST(Sampler, EachFilterDoesWhatItsNameSays) {
  ExpectShares({.temperature = 0.5}, {1 / 30.0, 16 / 30.0, 4 / 30.0, 9 / 30.0});
  ExpectShares({.temperature = 0}, {0, 1, 0, 0});
  ExpectShares({.top_k = 2}, {0, 4 / 7.0, 0, 3 / 7.0});
  ExpectShares({.top_p = 0.75}, {0, 4 / 9.0, 2 / 9.0, 3 / 9.0});
  ExpectShares({.top_p = 0}, {0, 1, 0, 0});
  ExpectShares({.min_p = 0.6}, {0, 4 / 7.0, 0, 3 / 7.0});
}

TEST(Sampler, FiltersComeInVllmsOrder) {
  // After the temperature the weights are 1, 16, 4 and 9, and 4 is below 0.3 * 16.
  ExpectShares({.temperature = 0.5, .min_p = 0.3}, {0, 0.64, 0, 0.36});
  // top_p sees what top_k has left, of which the best holds 4/7.
  ExpectShares({.top_p = 0.55, .top_k = 2}, {0, 1, 0, 0});
}

TEST(Sampler, TopKFindsTheBestWhereverTheyLie) {
  std::vector<float> logits(1000);
  for (size_t i = 0; i < logits.size(); ++i) logits[i] = static_cast<float>(i * 37 % 1000) / 1000;
  std::set<Token> ranks;
  for (const Token token : Draws(Sampler({.top_k = 3}, 1, 0, {}, {}), logits, 200)) {
    ranks.insert(token * 37 % 1000);
  }
  EXPECT_THAT(ranks, ElementsAre(997, 998, 999));
}

TEST(Sampler, PresenceAndFrequencyCountOnlyTheReply) {
  const Tokens prompt{0, 0, 0};
  EXPECT_THAT(
      Draws(Sampler({.temperature = 0, .presence_penalty = 1}, 1, 0, prompt, {}), {3, 2.5, 0}, 4),
      ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(
      Draws(Sampler({.temperature = 0, .frequency_penalty = 1}, 1, 0, prompt, {}), {3, 1.5, 0}, 5),
      ElementsAre(0, 0, 1, 0, 1));
}

TEST(Sampler, RepetitionCountsThePromptToo) {
  const Tokens prompt{0};
  const model::Sampling settings{.temperature = 0, .repetition_penalty = 2};
  EXPECT_THAT(Draws(Sampler(settings, 1, 0, prompt, {}), {3, 2, 0}, 2), ElementsAre(1, 0));
  EXPECT_THAT(Draws(Sampler(settings, 1, 0, prompt, {}), {-2, -3}, 2), ElementsAre(1, 0));
}

TEST(Sampler, NeverDrawsABannedToken) {
  const Tokens banned{0};
  EXPECT_THAT(Draws(Sampler({}, 1, 0, {}, banned), {100, 0}, 3), ElementsAre(1, 1, 1));
}

TEST(Sampler, EachSeedAndIndexHasItsOwnStream) {
  const auto stream = [](uint64_t seed, size_t index) {
    return Draws(Sampler({}, seed, index, {}, {}), std::vector<float>(30), 12);
  };
  EXPECT_EQ(stream(5, 1), stream(5, 1));
  EXPECT_NE(stream(5, 1), stream(5, 2));
  EXPECT_NE(stream(5, 1), stream(6, 0));
  EXPECT_NE(stream(5, 1), stream(5 + (uint64_t{1} << 32), 1));
}

TEST(Sampler, RefusesLogitsThatAreNotFinite) {
  Sampler sampler({}, 1, 0, {}, {});
  EXPECT_FALSE(sampler.Sample(std::vector<float>(3, std::nanf(""))));
  EXPECT_FALSE(sampler.Sample(std::vector<float>{0, INFINITY}));
}

TEST(Sampler, TheTopLogitsAreEnoughOnlyWhilePenaltiesCannotReachPastThem) {
  const auto can = [](const model::Sampling& settings, const Tokens& prompt = {}) {
    return Sampler(settings, 1, 0, prompt, {}).CanSampleFromTop(4);
  };
  EXPECT_TRUE(can({.top_k = 4}));
  EXPECT_TRUE(can({.temperature = 0, .top_k = 0}));
  EXPECT_TRUE(can({.top_k = 2, .repetition_penalty = 2}, {7, 8}));
  EXPECT_FALSE(can({.top_k = 2, .repetition_penalty = 2}, {7, 8, 9}));
  EXPECT_FALSE(can({.top_k = 0}));
  EXPECT_FALSE(can({.top_k = 2, .presence_penalty = -1}));
}

TEST(Sampler, TheTopLogitsArePenalizedAndCutAsAWholeRowIs) {
  const Tokens prompt{9};
  const Tokens banned{5};
  const std::vector<Logit> top{
      {std::log(3.0F), 2}, {9, 5}, {2 * std::numbers::ln2_v<float>, 9}, {0, 7}};
  Sampler sampler({.top_k = 2, .repetition_penalty = 2}, 1, 0, prompt, banned);
  const auto [token, log_probability] = Must(sampler.SampleFromTop(top));
  EXPECT_NEAR(std::exp(log_probability), (std::map<Token, double>{{2, 0.6}, {9, 0.4}}.at(token)),
              1e-6);
}

}  // namespace
}  // namespace joust::runtime
