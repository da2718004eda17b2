// Every architecture, from a checkpoint that transformers saved to the outputs that it computed.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "runtime/arch/gguf_file.h"
#include "runtime/convert/convert.h"
#include "runtime/engine/loaded_model.h"
#include "support/arithmetic.h"
#include "support/libllama.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust::runtime {
namespace {

Result<LoadedModel> LoadOn(model::BackendChoice choice, const Path& gguf,
                           std::span<const model::Gpu> gpus = {}) {
  return LoadedModel::Load(Must(GgufFile::Open(gguf)), std::make_shared<cpu::ThreadPool>(1),
                           size_t{1} << 30, choice, gpus);
}

double LargestGap(std::span<const float> outputs, const std::vector<float>& expected) {
  EXPECT_EQ(outputs.size(), expected.size());
  double largest = 0;
  for (size_t i = 0; i < std::min(outputs.size(), expected.size()); ++i) {
    EXPECT_TRUE(std::isfinite(outputs[i]));
    largest = std::max<double>(largest, std::abs(outputs[i] - expected[i]));
  }
  return largest;
}

class Architecture : public testing::TestWithParam<std::string> {
 protected:
  Architecture() {
    const Path source = folder_ / "source";
    copy(Fixture(case_["model"].get<std::string>()), source);
    Json config = Json::parse(Must(ReadFile(source / "config.json")));
    config.merge_patch(case_["patch"]);
    Must(WriteFile(source / "config.json", config.dump()));
  }

  // No tensor may be left over, the vision tower apart.
  Path Gguf(model::Quantization quantization) const {
    const Reporter reporter{.log = [](Level, const std::string& text) {
      EXPECT_THAT(text, testing::Not(testing::HasSubstr("no place")));
    }};
    Must(convert::Convert(*storage::hub::OpenFolder(folder_ / "source"), folder_ / "out.gguf",
                          quantization, reporter));
    return folder_ / "out.gguf";
  }

  // Over those of the fixture's lengths that the backend's context holds.
  double GapOf(Backend& backend) const {
    const Tokens tokens = fixture_["tokens"];
    double largest = 0;
    for (size_t i = 0; i < fixture_["lengths"].size(); ++i) {
      const size_t length = fixture_["lengths"][i];
      if (i > 0 && length > backend.traits().context_length) continue;
      largest = std::max(largest, LargestGap(LastOutput(backend, std::span(tokens).first(length)),
                                             case_["outputs"][i]));
    }
    return largest;
  }

  const Json fixture_ = JsonFixture("architectures.json");
  const Json case_ = fixture_.at(GetParam());
  TempFolder folder_;
};

class OnOurKernels : public Architecture {};
TEST_P(OnOurKernels, MatchesTransformers) {
  const LoadedModel model =
      Must(LoadOn(model::BackendChoice::kAuto, Gguf(model::Quantization::kF16)));
  EXPECT_THAT(model.backend->Describe(), testing::HasSubstr("CPU kernels"));
  EXPECT_GE(model.backend->traits().context_length, fixture_["tokens"].size());
  const double gap = GapOf(*model.backend);
  fmt::println("  {} on our kernels: {:.4f}", GetParam(), gap);
  EXPECT_LT(gap, 5e-3);
}

INSTANTIATE_TEST_SUITE_P(Tiny, OnOurKernels,
                         testing::Values("llama", "llama-biased", "llama-reward", "mistral",
                                         "mistral-reward", "mistral-window", "mistral-yarn",
                                         "mistral-dynamic", "mistral-falsely-tied", "ministral",
                                         "mistral3", "mistral3-falsely-tied", "qwen2",
                                         "qwen2-reward", "qwen2-window", "qwen3-guard",
                                         "qwen3-classifier", "qwen3-yarn", "gpt2", "gpt2-reward",
                                         "distilbert-reward", "mixtral", "qwen3-moe", "gemma3",
                                         "gemma3-reward", "gemma3-as-transformers-4",
                                         "gemma3-capped", "ministral3", "ministral3-with-vision"));

class InLibllama : public Architecture {};
TEST_P(InLibllama, MatchesTransformers) {
  const std::vector<model::Gpu> gpus = GpusUnderTest();
  const LoadedModel model =
      Must(LoadOn(model::BackendChoice::kLlama, Gguf(model::Quantization::kF16), gpus));
  ASSERT_EQ(model.gpus.empty(), gpus.empty()) << model.why_no_gpu;
  const double gap = GapOf(*model.backend);
  fmt::println("  {} in libllama: {:.4f}", GetParam(), gap);
  EXPECT_LT(gap, 1e-2);
  EXPECT_TRUE(LoadsInLibllama(Gguf(model::Quantization::kQ4)));
}

INSTANTIATE_TEST_SUITE_P(Tiny, InLibllama,
                         testing::Values("llama", "llama-biased", "llama-reward", "mistral",
                                         "mistral-reward", "mistral-window", "mistral-yarn",
                                         "ministral", "mistral3", "qwen2", "qwen2-reward",
                                         "qwen2-window", "qwen3-guard", "qwen3-classifier",
                                         "qwen3-yarn", "gpt2", "gpt2-reward", "mixtral",
                                         "qwen3-moe", "gemma3", "gemma3-reward",
                                         "gemma3-as-transformers-4", "gemma3-capped", "ministral3"),
                         [](const auto& test) { return ReplaceAll(test.param, "-", "_"); });

TEST(Architectures, ARealDistilBertMatchesTransformers) {
  const Json expected = JsonFixture("sentiments.json");
  const Path gguf = Converted("distilbert/distilbert-base-uncased-finetuned-sst-2-english");
  EXPECT_TRUE(LoadsInLibllama(gguf));
  const LoadedModel model = Must(LoadOn(model::BackendChoice::kAuto, gguf));
  double largest = 0;
  for (size_t i = 0; i < expected["texts"].size(); ++i) {
    Tokens tokens{model.tokenizer.bos()};
    tokens.append_range(model.tokenizer.Encode({{expected["texts"][i].get<std::string>()}}));
    tokens.push_back(model.tokenizer.separator());
    EXPECT_EQ(tokens, expected["tokens"][i].get<Tokens>());
    largest =
        std::max(largest, LargestGap(LastOutput(*model.backend, tokens), expected["logits"][i]));
  }
  fmt::println("  DistilBERT SST-2: {:.4f}", largest);
  EXPECT_LT(largest, 5e-3);
}

// Each of this model's experts ends off GGUF's alignment at q8, and its rows of 20 fit no block.
TEST(Architectures, QuantizedExpertsLieBackToBack) {
  const Json fixture = JsonFixture("architectures.json");
  const Path gguf = Converted("tiny/qwen3-moe", model::Quantization::kQ8);
  const GgufFile file = Must(GgufFile::Open(gguf));
  EXPECT_EQ(Must(file.FindTensor("blk.0.ffn_up_exps.weight")).type, GGML_TYPE_Q8_0);
  EXPECT_EQ(Must(file.FindTensor("blk.0.ffn_down_exps.weight")).type, GGML_TYPE_F16);
  const std::vector<float> expected = fixture["qwen3-moe"]["outputs"][1];
  for (const auto& backend : {BackendOf(gguf), LibllamaBackendOf(gguf)}) {
    const std::vector<float> logits = LastOutput(*backend, fixture["tokens"].get<Tokens>());
    EXPECT_LT(MeanDivergence(expected, logits, logits.size()), 2e-3);
  }
}

TEST(Architectures, LibllamaTakesWhatOurKernelsLackAndSaysWhy) {
  const TempFolder folder;
  const Path gguf = folder / "fp4.gguf";
  LibllamaQuantize(Converted("tiny/mixtral"), gguf, LLAMA_FTYPE_MOSTLY_MXFP4_MOE);
  const LoadedModel model = Must(LoadOn(model::BackendChoice::kAuto, gguf));
  EXPECT_THAT(model.backend->Describe(), testing::StartsWith("libllama"));
  EXPECT_THAT(model.why_libllama, testing::HasSubstr("in the type mxfp4"));
  EXPECT_TRUE(Fails(LoadOn(model::BackendChoice::kCpu, gguf), Code::kUnsupported, "mxfp4"));
}

TEST(Architectures, WhatNoGpuTakesRunsOnOurKernelsAndSaysWhy) {
  const std::vector<model::Gpu> full{{"Full0", "A card", model::kGpuOverhead + 1000}};
  const std::vector<model::Gpu> gone{{"Gone0", "A card", 4 * model::kGpuOverhead}};
  for (const auto& [name, gpus, why] :
       {std::tuple("tiny/llama", full, "there is room for 1 kB on Full0 (A card)"),
        std::tuple("tiny/llama", gone, "Gone0 is gone"),
        std::tuple("tiny/bert-reward", gone, "Encoders use no GPU")}) {
    const LoadedModel model = Must(LoadOn(model::BackendChoice::kAuto, Converted(name), gpus));
    EXPECT_TRUE(model.gpus.empty());
    EXPECT_THAT(model.Describe("model"),
                testing::AllOf(testing::HasSubstr("CPU kernels"), testing::HasSubstr(why)));
  }
}

TEST(Architectures, WhatNoBackendRunsIsRefusedWithBothReasons) {
  const TempFolder folder;
  std::string bytes = Must(ReadFile(Converted("tiny/llama")));
  Must(WriteFile(folder / "odd.gguf", bytes.replace(bytes.find("llama"), 5, "oddly")));
  const Result<LoadedModel> odd = LoadOn(model::BackendChoice::kAuto, folder / "odd.gguf");
  EXPECT_TRUE(Fails(odd, Code::kUnsupported, "own kernels cannot run"));
  EXPECT_TRUE(Fails(odd, Code::kUnsupported, "unknown model architecture: 'oddly'"));
  EXPECT_TRUE(Fails(LoadOn(model::BackendChoice::kLlama, Converted("tiny/bert-reward")),
                    Code::kUnsupported, "only causal transformers"));
}

}  // namespace
}  // namespace joust::runtime
