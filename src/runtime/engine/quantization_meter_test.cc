#include "runtime/engine/quantization_meter.h"

#include <cmath>

#include "runtime/backends/cpu/layer_by_layer.h"
#include "runtime/convert/convert.h"
#include "support/libllama.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust::runtime {
namespace {

Result<model::QuantizationCost> CostOf(const std::string& model, model::Quantization quantization,
                                       uint64_t memory = uint64_t{1} << 30) {
  return MeasureQuantization(Must(convert::Inspect(*FilesOf(model))),
                             Converted(model, quantization),
                             [&] { return Result<Path>(Converted(model)); }, {2, memory}, {});
}

TEST(QuantizationMeter, ComparesDistributionsAndNotLogits) {
  // (3/4, 1/4) against (1/5, 4/5), and then against itself with every logit raised.
  const std::vector<float> reference{std::log(3.0F), 0, std::log(3.0F), 0};
  const std::vector<float> quantized{0, std::log(4.0F), 100 + std::log(3.0F), 100};
  const model::QuantizationCost cost = CompareLogits(reference, quantized, 2);
  EXPECT_NEAR(cost.kl_divergence, (0.75 * std::log(15.0 / 4) + 0.25 * std::log(5.0 / 16)) / 2,
              1e-6);
  EXPECT_EQ(cost.top_token_agreement, 0.5);
  EXPECT_EQ(cost.tokens, 2);
}

TEST(QuantizationMeter, ALayerAtATimeGivesTheWholeModelsLogits) {
  const std::vector<Tokens> texts{{1, 300, 41}, {9, 263, 150, 388}};
  for (const char* model :
       {"tiny/llama", "tiny/mistral", "tiny/gpt2", "tiny/gemma3", "tiny/mixtral"}) {
    const Path path = Converted(model, model::Quantization::kQ4);
    const cpu::Batch logits =
        Must(cpu::RunLayerByLayer(Must(GgufFile::Open(path)), texts, 2, [](size_t, size_t) {}));
    const auto backend = BackendOf(path);
    size_t row = 0;
    for (const std::span<const Token> text : texts) {
      const Sequence sequence(*backend);
      for (const Token& token : text) {
        const Step step{.sequence = sequence.id(),
                        .tokens = {&token, 1},
                        .wants_output = true,
                        .role = Role::kReply};
        EXPECT_TRUE(std::ranges::equal(logits[row++], Must(backend->Forward({&step, 1})))) << model;
      }
    }
  }
}

TEST(QuantizationMeter, FewerBitsCostMore) {
  for (const char* model : {"tiny/llama", "tiny/mixtral"}) {
    EXPECT_EQ(Must(CostOf(model, model::Quantization::kF16)), (model::QuantizationCost{0, 1, 512}))
        << model;
    const model::QuantizationCost q8 = Must(CostOf(model, model::Quantization::kQ8));
    const model::QuantizationCost q4 = Must(CostOf(model, model::Quantization::kQ4));
    EXPECT_GT(q8.kl_divergence, 0) << model;
    EXPECT_GT(q4.kl_divergence, 5 * q8.kl_divergence) << model;
    EXPECT_LT(q4.top_token_agreement, q8.top_token_agreement) << model;
  }
}

TEST(QuantizationMeter, ComparesAFileThatOnlyLibllamaRunsAtTheSamePositions) {
  const TempFolder folder;
  const std::string name = "tiny/mixtral";
  LibllamaQuantize(Converted(name), folder / "fp4.gguf", LLAMA_FTYPE_MOSTLY_MXFP4_MOE);
  const model::QuantizationCost cost = Must(MeasureQuantization(
      Must(convert::Inspect(*FilesOf(name))), folder / "fp4.gguf",
      [&] { return Result<Path>(Converted(name)); }, {2, uint64_t{1} << 30}, {}));
  EXPECT_GT(cost.kl_divergence, 0);
  EXPECT_GT(cost.top_token_agreement, 0.5);
}

TEST(QuantizationMeter, StaysWithinItsMemory) {
  EXPECT_TRUE(
      Fails(CostOf("tiny/llama", model::Quantization::kQ8, 50'000'000), Code::kNoSpace, "only 50"));
}

}  // namespace
}  // namespace joust::runtime
