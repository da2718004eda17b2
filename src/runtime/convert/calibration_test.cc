#include "runtime/convert/calibration.h"

#include <cmath>
#include <random>

#include "runtime/convert/calibration_text.h"
#include "runtime/convert/convert.h"
#include "runtime/convert/gptq.h"
#include "support/arithmetic.h"
#include "support/libllama.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust::runtime::convert {
namespace {

class Gptq : public testing::Test {
 protected:
  std::vector<float> Random(size_t size) {
    std::vector<float> values(size);
    for (float& value : values) value = std::normal_distribution<float>()(random_);
    return values;
  }

  // Each input is mostly the one before it.
  cpu::Batch Correlated(size_t rows, size_t width) {
    cpu::Batch samples;
    samples.Reshape(rows, width);
    for (size_t row = 0; row < rows; ++row) {
      std::ranges::copy(Random(width), samples[row].begin());
      for (size_t i = 1; i < width; ++i) samples[row][i] += 0.95F * samples[row][i - 1];
    }
    return samples;
  }

  // Of the outputs, if the weights are `bytes` as ggml reads them.
  static double SquaredError(const std::string& bytes, const std::vector<float>& weights,
                             const cpu::Batch& samples) {
    std::vector<float> errors(weights.size());
    ggml_get_type_traits(GGML_TYPE_Q4_0)->to_float(bytes.data(), errors.data(), std::ssize(errors));
    for (size_t i = 0; i < errors.size(); ++i) errors[i] -= weights[i];
    double sum = 0;
    for (const float error : RowProducts(samples.all(), errors, samples.width()))
      sum += error * error;
    return sum;
  }

  static std::string RoundedByGgml(const std::vector<float>& weights) {
    std::string bytes(ggml_row_size(GGML_TYPE_Q4_0, std::ssize(weights)), '\0');
    ggml_quantize_chunk(GGML_TYPE_Q4_0, weights.data(), bytes.data(), 0, 1, std::ssize(weights),
                        nullptr);
    return bytes;
  }

  cpu::ThreadPool pool_{3};

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a test must repeat.
};

TEST_F(Gptq, MomentsAreTheSumsOfProductsWithinEachBlock) {
  constexpr size_t kInputs = SecondMoments::kWidestBlock + 96;
  const std::array parts{Correlated(5, kInputs), Correlated(2, kInputs)};
  SecondMoments moments(kInputs);
  for (const cpu::Batch& part : parts) moments.Add(part, pool_);
  ASSERT_EQ(moments.blocks().size(), 2);
  const SecondMoments::Block& block = moments.blocks().back();
  ASSERT_EQ(block.first + block.size, kInputs);
  for (size_t i = 0; i < block.size; i += 31) {
    for (size_t j = 0; j < block.size; j += 37) {
      double sum = 0;
      for (const cpu::Batch& part : parts) {
        for (size_t row = 0; row < part.rows(); ++row)
          sum += part[row][block.first + i] * part[row][block.first + j];
      }
      ASSERT_NEAR(block.At(i, j), sum, 1e-3);
    }
  }
}

TEST_F(Gptq, HalvesTheErrorOnNewInputsThatAreCorrelated) {
  for (const size_t inputs : {size_t{96}, SecondMoments::kWidestBlock + 64}) {
    SecondMoments moments(inputs);
    moments.Add(Correlated(3000, inputs), pool_);
    const GptqRounder rounder = Must(GptqRounder::For(moments, pool_));
    const std::vector<float> weights = Random(37 * inputs);
    const cpu::Batch unseen = Correlated(100, inputs);
    const std::string bytes = rounder.Round(weights, pool_);
    EXPECT_LT(SquaredError(bytes, weights, unseen),
              0.5 * SquaredError(RoundedByGgml(weights), weights, unseen));
    cpu::ThreadPool alone(1);
    EXPECT_TRUE(rounder.Round(weights, alone) == bytes);
  }
}

TEST_F(Gptq, WithoutSamplesItStillFindsBetterScalesAndKeepsZeros) {
  const GptqRounder rounder = Must(GptqRounder::For(SecondMoments(64), pool_));
  cpu::Batch units;
  units.Reshape(64, 64);
  for (size_t i = 0; i < 64; ++i) units[i][i] = 1;
  const std::vector<float> weights = Random(size_t{50} * 64);
  EXPECT_LT(SquaredError(rounder.Round(weights, pool_), weights, units),
            0.95 * SquaredError(RoundedByGgml(weights), weights, units));
  const std::vector<float> zeros(64);
  EXPECT_EQ(SquaredError(rounder.Round(zeros, pool_), zeros, units), 0);
}

TEST_F(Gptq, RefusesActivationsThatAreNotFinite) {
  cpu::Batch samples = Correlated(3, 32);
  samples[1][4] = std::nanf("");
  SecondMoments moments(32);
  moments.Add(samples, pool_);
  EXPECT_TRUE(Fails(GptqRounder::For(moments, pool_), Code::kCorrupt, "not finite"));
}

// Their tensors are reordered, fused and transposed, or stacked.
TEST(Calibration, BringsEveryKindOfModelCloserToItsOriginal) {
  for (const char* name :
       {"tiny/llama", "tiny/qwen2", "tiny/gpt2", "tiny/gemma3", "tiny/mixtral"}) {
    const Path calibrated = Converted(name, model::Quantization::kQ4Calibrated);
    Tokens tokens =
        TokenizerOf(calibrated).EncodeWithBos({{Must(ReadFile(Fixture("passage.txt")))}});
    tokens.resize(128);
    const std::vector<float> exact = LibllamaLogits(Converted(name), tokens, kBlasBatch);
    const auto divergence = [&](const Path& gguf) {
      return MeanDivergence(exact, LibllamaLogits(gguf, tokens, kBlasBatch),
                            exact.size() / tokens.size());
    };
    EXPECT_LT(divergence(calibrated), divergence(Converted(name, model::Quantization::kQ4)))
        << name;
  }
}

TEST(Calibration, TakesTheTeamsOwnChatsFirstAndSaysHowMany) {
  const GgufFile file = Must(GgufFile::Open(Converted("tiny/llama")));
  const model::Conversation chat{.history = {{"You", std::string(5000, '7')}}};
  std::string said;
  const Reporter reporter{.log = [&](Level, const std::string& text) { said = text; }};
  const size_t longest = std::min<size_t>(file.config().context_length, kLongestCalibrationText);

  const std::vector<Tokens> few = Must(CalibrationText(file, {}, std::vector(2, chat), reporter));
  EXPECT_EQ(few[0], few[1]);
  EXPECT_EQ(few[0].size(), longest);
  EXPECT_NE(few[1], few[2]);
  EXPECT_THAT(said, testing::HasSubstr("2 of your 2 conversations and"));

  const size_t fitting = kMostCalibrationTokens / longest;
  EXPECT_EQ(Must(CalibrationText(file, {}, std::vector(900, chat), reporter)).size(), fitting);
  EXPECT_THAT(said, testing::HasSubstr(
                        fmt::format("{} of your 900 conversations and 0 built-in", fitting)));
}

}  // namespace
}  // namespace joust::runtime::convert
