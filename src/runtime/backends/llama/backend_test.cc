#include "runtime/backends/llama/backend.h"

#include <future>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "runtime/convert/convert.h"
#include "runtime/engine/scheduler.h"
#include "support/models.h"
#include "support/testing.h"

namespace joust::runtime::llama {
namespace {

Tokens SomeTokens() { return JsonFixture("architectures.json")["tokens"]; }

auto IsCloseTo(const std::vector<float>& expected) {
  return testing::Pointwise(testing::FloatNear(1e-2), expected);
}

class LlamaCache : public testing::TestWithParam<const char*> {};
TEST_P(LlamaCache, ForksAndNeighboursSurviveItsGrowth) {
  const Tokens tokens = SomeTokens();
  const std::span<const Token> all(tokens);
  const std::unique_ptr<Backend> backend = LibllamaBackendOf(Converted(GetParam()), 0);
  const std::vector<float> expected = LastOutput(*backend, all);
  std::optional<Sequence> root(*backend);
  Must(backend->Forward(std::vector<Step>{{root->id(), all.first(71)}}));
  const Sequence sibling = root->Fork();
  const Sequence branch = root->Fork();
  root.reset();
  Must(backend->Forward(std::vector<Step>{{branch.id(), all.subspan(71, 8)}}));
  std::vector<Sequence> strangers;
  std::vector<Step> steps{{sibling.id(), all.first(30)}, {branch.id(), all.subspan(79, 70)}};
  for (int i = 0; i < 16; ++i) steps.push_back({strangers.emplace_back(*backend).id(), all, true});
  const size_t width = expected.size();
  EXPECT_THAT(Must(backend->Forward(steps)).last(width), IsCloseTo(expected));
  const std::span<const float> outputs = Must(backend->Forward(
      std::vector<Step>{{sibling.id(), all.first(1), true}, {branch.id(), all.last(1), true}}));
  ASSERT_EQ(outputs.size(), 2 * width);
  EXPECT_THAT(outputs.last(width), IsCloseTo(expected));
}

INSTANTIATE_TEST_SUITE_P(Tiny, LlamaCache,
                         testing::Values("tiny/qwen2", "tiny/gemma3", "tiny/gemma3-reward"),
                         [](const auto& test) {
                           return ReplaceAll(model::Slug(test.param), "-", "_");
                         });

TEST(LlamaBackend, AClonePausesAndGivesTheSameOutput) {
  const std::unique_ptr<Backend> backend = LibllamaBackendOf(Converted("tiny/mixtral"));
  const Tokens tokens = SomeTokens();
  int pauses = 0;
  const std::unique_ptr<Backend> clone = backend->CloneSharingWeights([&](Seconds) {
    ++pauses;
    LastOutput(*backend, std::span(tokens).first(9));
  });
  EXPECT_EQ(LastOutput(*clone, tokens), LastOutput(*backend, tokens));
  EXPECT_EQ(pauses, GpusUnderTest().empty() ? 2 : 1);  // After each layer, or each batch.
}

TEST(LlamaBackend, TheCacheTakesTwoBytesForEachValue) {
  for (const char* model : {"tiny/gemma3", "tiny/qwen3-moe"}) {
    // Two layers, with two heads of 16 for the keys and as many for the values.
    const size_t bytes = size_t{640} * 2 * 2 * 16 * 2 * 2;
    EXPECT_EQ(LibllamaBackendOf(Converted(model), bytes)->capacity(), 640) << model;
  }
}

TEST(LlamaBackend, TheMostCandidatesShareAPromptAndRepeatOurKernelsGreedyText) {
  const Path gguf = Converted("tiny/qwen2");
  const Tokenizer tokenizer = TokenizerOf(gguf);
  GenerationRequest request{.prompt = SomeTokens(), .max_tokens = 4, .ignore_eos = true};
  request.sampling.temperature = 0;
  const std::string expected =
      Must(Scheduler(*BackendOf(gguf), tokenizer).Generate(request))[0].text;

  // Without sharing, one request would need 19,712 tokens of cache.
  constexpr size_t kBytesPerToken = size_t{2} * 2 * 16 * 2;
  const std::unique_ptr<Backend> backend = LibllamaBackendOf(gguf, 1400 * kBytesPerToken);
  ASSERT_EQ(backend->capacity(), 1400);
  Scheduler scheduler(*backend, tokenizer);
  request.candidates = model::kMaxCandidates;
  std::array<std::future<Result<std::vector<Generated>>>, 3> answers;
  for (auto& answer : answers) {
    answer = std::async(std::launch::async, [&] { return scheduler.Generate(request); });
  }
  for (auto& answer : answers) {
    EXPECT_THAT(Must(answer.get()),
                testing::AllOf(testing::SizeIs(model::kMaxCandidates),
                               testing::Each(testing::Field(&Generated::text, expected))));
  }
}

// On a GPU, these take only the top logits, whole rows, and a row for each token of a prompt.
TEST(LlamaBackend, AMixedBatchGivesOurKernelsGreedyTexts) {
  const Path gguf = Converted("tiny/llama3-rope");
  const Tokenizer tokenizer = TokenizerOf(gguf);
  const GenerationRequest plain{.prompt = JsonFixture("vllm.json")["llama3-rope"]["prompt"],
                                .max_tokens = 6,
                                .sampling = {.temperature = 0}};
  std::vector requests(4, plain);
  requests[0].candidates = 80;
  requests[1].sampling.presence_penalty = -0.01;
  requests[2].scores = 1;
  requests[3].scores = 1;
  // That has libllama free its buffers and make new ones, and Mesa 22.3's driver then uses the
  // freed ones.
  requests[3].scores_prompt = !model::Describe(GpusUnderTest()).contains("llvmpipe");

  const std::unique_ptr<Backend> backend = LibllamaBackendOf(gguf);
  EXPECT_EQ(backend->limits().candidates, GpusUnderTest().empty() ? 32 : 128);
  Must(backend->Preallocate());
  Scheduler scheduler(*backend, tokenizer);
  std::vector<std::future<Result<std::vector<Generated>>>> answers;
  answers.reserve(requests.size());
  for (const GenerationRequest& request : requests) {
    answers.push_back(std::async(std::launch::async, [&] { return scheduler.Generate(request); }));
  }
  const std::string expected = JsonFixture("vllm.json")["llama3-rope"]["text"];
  for (auto& answer : answers) {
    EXPECT_THAT(Must(answer.get()), testing::Each(testing::Field(&Generated::text, expected)));
  }
}

}  // namespace
}  // namespace joust::runtime::llama
