#include "runtime/convert/lora_gguf.h"

#include <nlohmann/json.hpp>

#include "runtime/arch/gguf_file.h"
#include "runtime/convert/convert.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust::runtime::convert {
namespace {

using testing::FloatNear;
using testing::Pointwise;

// The adapter has rsLoRA, a rank pattern and an alpha pattern.
class AdapterApart : public testing::TestWithParam<bool> {
 protected:
  AdapterApart() { Must(ConvertAdapter(*FilesOf(base), Fixture("adapters/patterns"), file, {})); }

  static std::unique_ptr<Backend> BackendUnderTest(const Path& gguf) {
    return GetParam() ? LibllamaBackendOf(gguf) : BackendOf(gguf);
  }

  // The logits of each, from one batch, after a prompt and then one more token.
  std::vector<std::vector<float>> Logits(Backend& backend,
                                         const std::vector<const LoraWeights*>& adapters) const {
    std::vector<Sequence> sequences;
    sequences.reserve(adapters.size());
    std::vector<Step> prompts;
    std::vector<Step> steps;
    for (const LoraWeights* adapter : adapters) {
      const SequenceId id = sequences.emplace_back(backend).id();
      prompts.push_back({.sequence = id,
                         .tokens = std::span(tokens).first(tokens.size() - 1),
                         .adapter = adapter});
      steps.push_back({.sequence = id,
                       .tokens = std::span(tokens).last(1),
                       .wants_output = true,
                       .adapter = adapter});
    }
    Must(backend.Forward(prompts));
    const std::span<const float> all = Must(backend.Forward(steps));
    const size_t size = backend.traits().vocabulary;
    std::vector<std::vector<float>> rows(adapters.size());
    for (size_t i = 0; i < rows.size(); ++i) rows[i].assign_range(all.subspan(i * size, size));
    return rows;
  }

  const Json fixture = JsonFixture("adapters/logits.json");
  const Tokens tokens = fixture["tokens"];
  const std::string base =
      JsonFixture("adapters/patterns/adapter_config.json")["base_model_name_or_path"];
  TempFolder folder;
  const Path file = folder / "adapter.gguf";
};

TEST_P(AdapterApart, GivesPeftsLogitsInABatchWithItsBase) {
  const auto backend = BackendUnderTest(Converted(base));
  const auto adapter = Must(backend->LoadAdapter(Must(GgufFile::Open(file))));
  const std::vector<float> of_peft = fixture["logits"]["patterns"];
  const std::vector<float> of_base = LastOutput(*backend, tokens);
  const auto rows = Logits(*backend, {adapter.get(), nullptr, adapter.get()});
  EXPECT_THAT(rows[0], Pointwise(FloatNear(0.01), of_peft));
  EXPECT_THAT(rows[1], Pointwise(FloatNear(0.01), of_base));
  EXPECT_THAT(rows[2], Pointwise(FloatNear(0.01), of_peft));
  EXPECT_THAT(of_base, testing::Not(Pointwise(FloatNear(0.1), of_peft)));
  // Only the CPU kernels promise the same bits in any batch.
  EXPECT_TRUE(GetParam() || rows[0] == Logits(*backend, {adapter.get()})[0]);
}

TEST_P(AdapterApart, OneWithHugeUpdatesDoesNotHarmTheOthersInItsBatch) {
  const auto backend = BackendUnderTest(Converted(base));
  const auto healthy = Must(backend->LoadAdapter(Must(GgufFile::Open(file))));
  copy(Fixture("adapters/patterns"), folder / "huge");
  Json config = JsonFixture("adapters/patterns/adapter_config.json");
  config["alpha_pattern"] = Json::object();
  // Up to the largest that is accepted.
  for (int alpha = 100; alpha <= 100'000'000; alpha *= 3) {
    config["lora_alpha"] = alpha;
    Must(WriteFile(folder / "huge/adapter_config.json", config.dump()));
    Must(ConvertAdapter(*FilesOf(base), folder / "huge", folder / "huge.gguf", {}));
    const auto huge = backend->LoadAdapter(Must(GgufFile::Open(folder / "huge.gguf")));
    if (!huge) {
      EXPECT_TRUE(Fails(huge, Code::kCorrupt, "huge amount"));
      return;
    }
    EXPECT_THAT(
        Logits(*backend, {huge->get(), healthy.get()})[1],
        Pointwise(FloatNear(0.01), fixture["logits"]["patterns"].get<std::vector<float>>()));
  }
  ADD_FAILURE() << "None was refused.";
}

TEST_P(AdapterApart, OneForAnotherBaseIsRefused) {
  EXPECT_FALSE(BackendUnderTest(Converted("tiny/gpt2"))->LoadAdapter(Must(GgufFile::Open(file))));
  EXPECT_TRUE(Fails(BackendUnderTest(Converted(kSmolLm, model::Quantization::kQ8))
                        ->LoadAdapter(Must(GgufFile::Open(file))),
                    Code::kCorrupt));
}

INSTANTIATE_TEST_SUITE_P(OnKernelsAndLibllama, AdapterApart, testing::Bool());

TEST(AdapterFacts, SayWhyOneMustBeMerged) {
  const auto why = [](const std::string& name) {
    const std::string base =
        JsonFixture("adapters/" + name + "/adapter_config.json")["base_model_name_or_path"];
    const model::ModelFacts facts =
        Must(Inspect(*FilesOf(base), {.adapter = Fixture("adapters/" + name)}));
    return facts.adapter.value_or(model::AdapterFacts{"no adapter"}).why_merged;
  };
  EXPECT_EQ(why("patterns"), "");
  EXPECT_EQ(why("replicated"), "it adds layers");
  for (const char* name : {"bias", "conv1d", "embeddings", "experts", "dora", "reward",
                           "saved-modules", "tokens-apart"}) {
    EXPECT_THAT(why(name), testing::StartsWith("it")) << name;
  }
}

}  // namespace
}  // namespace joust::runtime::convert
