#include "runtime/backends/cpu/backend.h"

#include <nlohmann/json.hpp>

#include "runtime/arch/gguf_file.h"
#include "runtime/backends/cpu/forward.h"
#include "runtime/convert/convert.h"
#include "runtime/convert/safetensors.h"
#include "support/arithmetic.h"
#include "support/kernel_test.h"
#include "support/libllama.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust::runtime::cpu {
namespace {

using testing::FloatNear;
using testing::Pointwise;

std::vector<float> ValuesOf(const convert::StoredTensor& tensor) {
  std::vector<float> values(tensor.shape[0] * (tensor.shape.size() == 2 ? tensor.shape[1] : 1));
  Must(tensor.Read(0, values));
  return values;
}

// transformers' fp32 logits for a passage: its last hidden states times the tied embedding.
struct Truth {
  Tokens tokens;
  std::vector<float> logits;

  explicit Truth(const std::string& repo) {
    const Path fixture = Fixture(repo.substr(repo.find('/') + 1) + ".hidden.safetensors");
    const convert::StoredTensors saved = Must(convert::OpenSafetensors(fixture, "fixture"));
    const convert::StoredTensors weights =
        Must(convert::OpenSafetensors(Must(FilesOf(repo)->Fetch({"model.safetensors"}))[0], repo));
    for (const float token : ValuesOf(saved.at("tokens")))
      tokens.push_back(static_cast<Token>(token));
    const std::vector<float> hidden = ValuesOf(saved.at("hidden"));
    const std::vector<float> embedding = ValuesOf(
        weights.at(repo == kSmolLm ? "model.embed_tokens.weight" : "transformer.wte.weight"));
    logits = RowProducts(hidden, embedding, hidden.size() / tokens.size());

    const std::vector<float> top = ValuesOf(saved.at("top_logit"));
    const size_t width = logits.size() / tokens.size();
    for (size_t i = 0; i < tokens.size(); ++i) {
      EXPECT_NEAR(std::ranges::max(std::span(logits).subspan(i * width, width)), top[i], 1e-3);
    }
  }

  double DivergenceOf(std::span<const float> other) const {
    return MeanDivergence(logits, other, logits.size() / tokens.size());
  }
};

std::vector<float> OurLogits(const Path& gguf, std::span<const Token> tokens) {
  const std::unique_ptr<Backend> backend = BackendOf(gguf);
  const Sequence sequence(*backend);
  std::vector<float> logits;
  for (const Token& token : tokens) {
    const Step step{.sequence = sequence.id(),
                    .tokens = {&token, 1},
                    .wants_output = true,
                    .role = Role::kReply};
    logits.append_range(Must(backend->Forward({&step, 1})));
  }
  return logits;
}

// The same for a prompt on AMX, which is emulated if the processor has none.
std::vector<float> OurPromptLogits(const Path& gguf, std::span<const Token> tokens) {
  const Model model = Must(LoadModel(Must(GgufFile::Open(gguf))));
  KvPool blocks(model.attention);
  KvSequence sequence;
  blocks.Extend(sequence, tokens.size());
  std::vector<ForwardPass::Input> inputs;
  inputs.reserve(tokens.size());
  for (size_t at = 0; at < tokens.size(); ++at) {
    inputs.push_back({.token = tokens[at], .slot = {&sequence, at, at + 1}, .wants_output = true});
  }
  ThreadPool pool(2);
  ForwardPass pass(model, *AmxKernelsUnderTest().back(), pool, {});
  return {std::from_range, pass.Run(inputs).all()};
}

// Emulating AMX is slow, so only some files go through it too.
void ExpectAsCloseAsLibllama(const Truth& truth, const Path& gguf, std::string_view label,
                             bool on_amx_too = false) {
  const double ours = truth.DivergenceOf(OurLogits(gguf, truth.tokens));
  const double integer = truth.DivergenceOf(LibllamaLogits(gguf, truth.tokens, kIntegerBatch));
  const double blas = truth.DivergenceOf(LibllamaLogits(gguf, truth.tokens, kBlasBatch));
  fmt::println("  {}: mean KL {:.3g}; libllama's kernels {:.3g}, its BLAS {:.3g}", label, ours,
               integer, blas);
  EXPECT_LE(ours, 1.25 * std::min(integer, blas)) << label;
  if (!on_amx_too) return;
  const double prompt = truth.DivergenceOf(OurPromptLogits(gguf, truth.tokens));
  fmt::println("  {}: mean KL {:.3g} as a prompt on AMX", label, prompt);
  EXPECT_LE(prompt, 1.25 * std::min(integer, blas)) << label;
}

class RealModel : public testing::TestWithParam<std::string> {};

TEST_P(RealModel, LogitsAreAsCloseToTransformersAsLibllamas) {
  const std::string& repo = GetParam();
  const Truth truth(repo);
  ExpectAsCloseAsLibllama(truth, Converted(repo, model::Quantization::kF16), repo + " f16");
  ExpectAsCloseAsLibllama(truth, Converted(repo, model::Quantization::kQ8), repo + " q8",
                          /*on_amx_too=*/repo == kSmolLm);
  ExpectAsCloseAsLibllama(truth, Converted(repo, model::Quantization::kQ4), repo + " q4");
}

// The passage is no part of the text that it is calibrated on.
TEST_P(RealModel, CalibrationKeepsMoreOfTheModelInAFileThatLibllamaRuns) {
  const Truth truth(GetParam());
  const Path plain = Converted(GetParam(), model::Quantization::kQ4);
  const Path calibrated = Converted(GetParam(), model::Quantization::kQ4Calibrated);
  EXPECT_EQ(file_size(calibrated), file_size(plain));
  const double before = truth.DivergenceOf(OurLogits(plain, truth.tokens));
  const double after = truth.DivergenceOf(LibllamaLogits(calibrated, truth.tokens, kBlasBatch));
  fmt::println("  {} q4cal: mean KL {:.3g}, against {:.3g} at q4", GetParam(), after, before);
  EXPECT_LT(after, (GetParam() == kSmolLm ? 0.65 : 1) * before);
}

TEST_P(RealModel, TheLibllamaBackendGivesTransformersLogits) {
  const Truth truth(GetParam());
  const std::vector<float> last =
      LastOutput(*LibllamaBackendOf(Converted(GetParam())), truth.tokens);
  const double divergence =
      MeanDivergence(std::span(truth.logits).last(last.size()), last, last.size());
  fmt::println("  {} f16: KL {:.3g} at the last position", GetParam(), divergence);
  EXPECT_LT(divergence, 1e-4);
}

INSTANTIATE_TEST_SUITE_P(Hub, RealModel, testing::Values(kSmolLm, kDistilGpt2));

TEST(CpuBackend, RunsTheQ6KHeadOfAFileFromLlamaQuantize) {
  const TempFolder folder;
  LibllamaQuantize(Converted(kDistilGpt2), folder / "q4.gguf");
  ASSERT_EQ(Must(Must(GgufFile::Open(folder / "q4.gguf")).FindTensor("token_embd.weight")).type,
            GGML_TYPE_Q6_K);
  ExpectAsCloseAsLibllama(Truth(kDistilGpt2), folder / "q4.gguf", "llama-quantize Q4_0");
}

TEST(CpuBackend, RunsAQ4KMFile) {
  const TempFolder folder;
  LibllamaQuantize(Converted(kDistilGpt2), folder / "k.gguf", LLAMA_FTYPE_MOSTLY_Q4_K_M);
  ASSERT_EQ(Must(Must(GgufFile::Open(folder / "k.gguf")).FindTensor("blk.0.ffn_up.weight")).type,
            GGML_TYPE_Q4_K);
  ExpectAsCloseAsLibllama(Truth(kDistilGpt2), folder / "k.gguf", "llama-quantize Q4_K_M");
}

TEST(CpuBackend, RunsIq4AndBf16Files) {
  const TempFolder folder;
  const Truth truth(kDistilGpt2);
  for (const auto& [profile, type] : {std::pair(LLAMA_FTYPE_MOSTLY_IQ4_XS, GGML_TYPE_IQ4_XS),
                                      std::pair(LLAMA_FTYPE_MOSTLY_BF16, GGML_TYPE_BF16)}) {
    const Path gguf = folder / ggml_type_name(type);
    LibllamaQuantize(Converted(kDistilGpt2), gguf, profile);
    ASSERT_EQ(Must(Must(GgufFile::Open(gguf)).FindTensor("blk.0.ffn_up.weight")).type, type);
    ExpectAsCloseAsLibllama(truth, gguf, ggml_type_name(type));
  }
}

TEST(CpuBackend, TinyModelsMatchTransformersHereAndInLibllama) {
  Json cases = JsonFixture("logits.json");
  cases.update(JsonFixture("guard_logits.json"));
  ASSERT_EQ(cases.size(), 4);
  for (const auto& [name, expected] : cases.items()) {
    SCOPED_TRACE(name);
    const Tokens tokens = expected["tokens"];
    const std::vector<float> logits = expected["logits"];
    EXPECT_THAT(LastOutput(*BackendOf(Converted(name)), tokens),
                Pointwise(FloatNear(5e-3), logits));
    const std::vector<float> theirs = LibllamaLogits(Converted(name), tokens, kBlasBatch);
    EXPECT_THAT(std::span(theirs).last(logits.size()), Pointwise(FloatNear(3e-2), logits));
  }
}

class CpuBackendTest : public KernelTest {
 protected:
  static std::unique_ptr<Backend> Load(const Path& gguf, size_t threads) {
    return Must(LoadBackend(Must(GgufFile::Open(gguf)), std::make_shared<ThreadPool>(threads),
                            1 << 30, kernels()));
  }

  static Step Reply(const Sequence& sequence, const Token& token) {
    return {.sequence = sequence.id(),
            .tokens = {&token, 1},
            .wants_output = true,
            .role = Role::kReply};
  }
};

TEST_P(CpuBackendTest, OutputsDoNotDependOnChunksForksNeighboursOrThreads) {
  const Tokens tokens = JsonFixture("logits.json")["tiny/llama"]["tokens"];
  const std::span<const Token> all(tokens);
  using enum model::Quantization;
  for (const Path& gguf :
       {Converted("tiny/llama", kQ4), Converted("tiny/llama", kQ8), Converted("tiny/llama", kF16),
        Converted("tiny/gemma3", kQ8), Converted("tiny/mixtral", kQ4)}) {
    SCOPED_TRACE(gguf);
    const std::unique_ptr<Backend> lone = Load(gguf, 1);
    const Sequence whole(*lone);
    const std::vector<float> after_prompt(
        std::from_range, Must(lone->Forward(std::vector<Step>{{whole.id(), all, true}})));
    const std::span<const float> after_reply =
        Must(lone->Forward(std::vector{Reply(whole, all[3])}));

    const std::unique_ptr<Backend> backend = Load(gguf, 3);
    const auto last_output = [&](const std::vector<Step>& steps) {
      return Must(backend->Forward(steps)).last(backend->traits().vocabulary);
    };
    const Sequence root(*backend);
    const Sequence stranger(*backend);
    Must(backend->Forward(
        std::vector<Step>{{stranger.id(), all.last(5)}, {root.id(), all.first(71)}}));
    const Sequence sibling = root.Fork();
    const Sequence branch = root.Fork();
    last_output({{branch.id(), all.subspan(71, 78)},
                 Reply(stranger, all[0]),
                 {sibling.id(), all.first(30)}});
    EXPECT_THAT(last_output({Reply(sibling, all[0]), {branch.id(), all.last(1), true}}),
                testing::ElementsAreArray(after_prompt));
    EXPECT_THAT(
        last_output(
            {{stranger.id(), all.first(40)}, Reply(sibling, all[1]), Reply(branch, all[3])}),
        testing::ElementsAreArray(after_reply));
  }
}

JOUST_ON_EVERY_TARGET(CpuBackendTest);

TEST(CpuBackend, GivesAnOutputAfterEveryTokenAsLibllamaDoes) {
  const Tokens tokens = JsonFixture("logits.json")["tiny/llama"]["tokens"];
  const Path gguf = Converted("tiny/llama");
  const std::vector<float> one_by_one = OurLogits(gguf, tokens);
  for (const auto& backend : {BackendOf(gguf), LibllamaBackendOf(gguf)}) {
    const Sequence sequence(*backend);
    const Step step{.sequence = sequence.id(), .tokens = tokens, .wants_every_output = true};
    EXPECT_THAT(Must(backend->Forward({&step, 1})),
                testing::Pointwise(testing::FloatNear(0.02), one_by_one));
  }
}

TEST(CpuBackend, AClonePausesWithinAPassAndGivesTheSameOutput) {
  const Tokens tokens = JsonFixture("logits.json")["tiny/llama"]["tokens"];
  const std::unique_ptr<Backend> backend = BackendOf(Converted("tiny/llama"));
  const std::vector<float> expected = LastOutput(*backend, tokens);
  int pauses = 0;
  const std::unique_ptr<Backend> clone = backend->CloneSharingWeights([&](Seconds) {
    ++pauses;
    LastOutput(*backend, std::span(tokens).first(9));
  });
  EXPECT_EQ(LastOutput(*clone, tokens), expected);
  EXPECT_EQ(pauses, 2 * 2 + 1);  // Two halves of two layers, and the head.
}

TEST(CpuBackend, TheCacheTakesWhatTheConverterForetold) {
  constexpr size_t kTokens = 640;
  for (const char* model : {"tiny/llama", "tiny/mistral", "tiny/gpt2", "tiny/qwen3-guard"}) {
    const size_t bytes = kTokens * Must(convert::Inspect(*FilesOf(model))).cache_bytes_per_token;
    EXPECT_EQ(BackendOf(Converted(model), 1, bytes)->capacity(), kTokens) << model;
    EXPECT_LT(BackendOf(Converted(model), 1, bytes - 1)->capacity(), kTokens) << model;
  }
  EXPECT_EQ(Must(convert::Inspect(*FilesOf("tiny/bert-reward"))).cache_bytes_per_token, 0);
}

TEST(CpuBackend, RefusesFilesThatItCannotRun) {
  const TempFolder folder;
  const auto load = [&](const std::string& bytes) {
    Must(WriteFile(folder / "model.gguf", bytes));
    return GgufFile::Open(folder / "model.gguf").and_then([](const GgufFile& file) {
      return LoadBackend(file, std::make_shared<ThreadPool>(1), 1 << 20);
    });
  };
  const std::string whole = Must(ReadFile(Converted("tiny/llama")));
  const auto with = [&](std::string_view from, std::string_view to) {
    return std::string(whole).replace(whole.find(from), from.size(), to);
  };
  EXPECT_TRUE(load(whole));
  EXPECT_TRUE(Fails(load(""), Code::kCorrupt, "not a whole GGUF file"));
  EXPECT_TRUE(Fails(load(whole.substr(0, 500)), Code::kCorrupt, "not a whole GGUF file"));
  EXPECT_TRUE(Fails(load(whole.substr(0, whole.size() - 100)), Code::kCorrupt, "cut short"));
  EXPECT_TRUE(Fails(load(with("llama", "mamba")), Code::kUnsupported, "'mamba'"));
  EXPECT_TRUE(Fails(load(with("blk.1.ffn_up", "blk.1.ffn_no")), Code::kCorrupt, "blk.1.ffn_up"));
  EXPECT_TRUE(Fails(load(with("rope_freqs", "rope_other")), Code::kUnsupported, "unknown variant"));
}

}  // namespace
}  // namespace joust::runtime::cpu
