#include "runtime/engine/prefix_cache.h"

#include <future>
#include <random>

#include "runtime/engine/scheduler.h"
#include "support/models.h"
#include "support/testing.h"
#include "support/watched_backend.h"

namespace joust::runtime {
namespace {

// A longer one with the same seed begins with a shorter one.
Tokens Story(uint64_t seed, size_t length, Tokens start = {}) {
  std::mt19937_64 random(seed);
  while (start.size() < length) start.push_back(static_cast<Token>(10 + random() % 400));
  return start;
}

// Runs what is left of a prompt, and returns its output.
std::vector<float> RunRest(Backend& backend, Prefill& prefill) {
  std::span<const float> output;
  while (!prefill.done()) {
    const Step step = prefill.Next(BackendLimits().prefill);
    output = Must(backend.Forward({&step, 1}));
    prefill.Commit();
  }
  return {std::from_range, output};
}

class PrefixCacheTest : public testing::Test {
 protected:
  // The tokens that were found. The output must be that of a cold start, to the last bit.
  size_t Found(PrefixCache& cache, const Tokens& prompt, bool shared = true) {
    size_t found = 0;
    {
      Prefill prefill(cache, prompt, shared);
      backend.tokens = 0;
      EXPECT_EQ(RunRest(backend, prefill), LastOutput(*cold, prompt));
      found = prefill.cached_tokens();
      EXPECT_EQ(backend.tokens, prompt.size() - found);
    }
    cache.Reserve(0);
    return found;
  }

  const Path gguf = WithLongContext("tiny/llama");
  const std::unique_ptr<Backend> cold = BackendOf(gguf, 1);
  WatchedBackend backend{BackendOf(gguf, 1)};
};

TEST_F(PrefixCacheTest, ARepeatOrANextTurnFindsAllButTheLastToken) {
  for (const size_t length : {65, 100, 128, 129, 300}) {
    PrefixCache cache(backend, 4096);
    EXPECT_EQ(Found(cache, Story(1, length)), 0);
    EXPECT_EQ(Found(cache, Story(1, length)), length - 1);
    EXPECT_EQ(Found(cache, Story(2, length + 9, Story(1, length - 1))), length - 1);
    EXPECT_EQ(backend.open, 1);
  }
  EXPECT_EQ(backend.open, 0);
}

TEST_F(PrefixCacheTest, ConversationsShareWholeBlocksOnly) {
  PrefixCache cache(backend, 4096);
  Found(cache, Story(1, 190));
  EXPECT_EQ(Found(cache, Story(2, 250, Story(1, 188))), 128);
  EXPECT_EQ(Found(cache, Story(3, 250, Story(1, 63))), 0);
  EXPECT_EQ(Found(cache, Story(1, 190)), 189);
  EXPECT_EQ(cache.idle_tokens(), (3 + 2 + 4) * 64);
}

TEST_F(PrefixCacheTest, APromptThatOptsOutNeitherReadsNorAdds) {
  PrefixCache cache(backend, 4096);
  Found(cache, Story(1, 200), false);
  EXPECT_EQ(Found(cache, Story(1, 200)), 0);
  EXPECT_EQ(Found(cache, Story(1, 200), false), 0);
}

TEST_F(PrefixCacheTest, WithTheLeastLimitAPromptIsSharedOnlyWhileItsRequestRuns) {
  PrefixCache cache(backend, PrefixCache::kOnlyWhileRunning);
  const Tokens prompt = Story(1, 200);
  {
    Prefill running(cache, prompt, true);
    RunRest(backend, running);
    EXPECT_GE(Found(cache, prompt), 3 * kCacheBlock);
  }
  cache.Reserve(0);
  EXPECT_EQ(Found(cache, prompt), 0);
}

TEST_F(PrefixCacheTest, TheLeastRecentlyUsedGoesFirstAndFromItsEnd) {
  PrefixCache cache(backend, 7 * kCacheBlock);
  for (const uint64_t story : {1, 2, 1}) Found(cache, Story(story, 193));
  Found(cache, Story(3, 129));
  EXPECT_EQ(cache.idle_tokens(), 7 * 64);
  EXPECT_EQ(Found(cache, Story(1, 193)), 192);
  EXPECT_EQ(Found(cache, Story(2, 193)), 128);
}

TEST_F(PrefixCacheTest, AReservationEvictsAllButTheBlocksInUse) {
  PrefixCache cache(backend, 4096);
  Found(cache, Story(1, 200));
  Found(cache, Story(2, 200));
  const Tokens next = Story(1, 260);
  Prefill running(cache, next, true);
  cache.Reserve(backend.capacity());
  EXPECT_EQ(cache.idle_tokens(), 0);
  EXPECT_EQ(RunRest(backend, running), LastOutput(*cold, next));
  EXPECT_EQ(running.cached_tokens(), 199);
  EXPECT_EQ(Found(cache, Story(2, 200)), 0);
  EXPECT_EQ(Found(cache, next), 256);
}

TEST_F(PrefixCacheTest, KeepsABoundedNumberOfPrompts) {
  PrefixCache cache(backend, 1 << 20);
  for (size_t story = 0; story <= PrefixCache::kMaxPrompts; ++story) Found(cache, Story(story, 70));
  EXPECT_EQ(backend.open, PrefixCache::kMaxPrompts);
  EXPECT_EQ(Found(cache, Story(1, 70)), 69);
  EXPECT_EQ(Found(cache, Story(0, 70)), 0);
}

TEST_F(PrefixCacheTest, BlocksThatTwoComputedSideBySideAreHeldOnce) {
  PrefixCache cache(backend, 4096);
  const std::array prompts{Story(1, 321), Story(2, 321, Story(1, 128))};
  {
    Prefill first(cache, prompts[0], true);
    Prefill second(cache, prompts[1], true);
    Must(backend.Forward(std::array{first.Next(150), second.Next(150)}));
    first.Commit();
    second.Commit();
    EXPECT_EQ(RunRest(backend, first), LastOutput(*cold, prompts[0]));
    EXPECT_EQ(RunRest(backend, second), LastOutput(*cold, prompts[1]));
  }
  EXPECT_EQ(cache.idle_tokens(), (2 + 3 + 3) * 64);
  EXPECT_EQ(backend.HeldTokens(), cache.idle_tokens());
}

TEST(PrefixCacheOnLibllama, FindsPrefixesUnlessTheModelSlides) {
  for (const auto& [model, slides] : {std::pair("tiny/qwen2", false), {"tiny/gemma3", true}}) {
    const std::unique_ptr<Backend> backend = LibllamaBackendOf(Converted(model));
    PrefixCache cache(*backend, 4 * kCacheBlock);
    const auto cases = std::to_array<std::pair<Tokens, size_t>>({{Story(1, 100), 0},
                                                                 {Story(1, 190), 99},
                                                                 {Story(2, 190, Story(1, 70)), 64},
                                                                 {Story(1, 190), 128}});
    for (const auto& [prompt, found] : cases) {
      const std::vector<float> expected = LastOutput(*backend, prompt);
      cache.Reserve(0);
      Prefill prefill(cache, prompt, true);
      EXPECT_THAT(RunRest(*backend, prefill),
                  testing::Pointwise(testing::FloatNear(1e-2), expected));
      EXPECT_EQ(prefill.cached_tokens(), slides ? 0 : found) << model;
    }
  }
}

// Conversations on three characters, of all lengths around the ends of blocks, and some twice.
std::vector<GenerationRequest> Conversations() {
  std::vector<GenerationRequest> requests;
  requests.reserve(18);
  for (uint64_t i = 0; i < 18; ++i) {
    requests.push_back({.prompt = Story(10 + i % 6, 127 + 16 * (i % 15) + i % 3, Story(i % 3, 100)),
                        .candidates = 1 + i % 4,
                        .max_tokens = 6 + i,
                        .ignore_eos = true,
                        .seed = i});
  }
  requests.insert(requests.end(), {requests[0], requests[7], requests[17]});
  return requests;
}

// The log-probability shows a change in any bit of the logits that were drawn from.
using Drawn = std::vector<std::pair<std::string, double>>;

std::vector<Drawn> DrawAll(Scheduler& scheduler, std::launch when) {
  std::vector<std::future<Result<std::vector<Generated>>>> answers;
  for (const GenerationRequest& request : Conversations()) {
    answers.push_back(std::async(when, &Scheduler::Generate, &scheduler, request));
  }
  std::vector<Drawn> all;
  for (auto& answer : answers) {
    Drawn& drawn = all.emplace_back();
    for (const Generated& each : Must(answer.get())) {
      drawn.emplace_back(each.text, each.mean_log_probability);
    }
  }
  return all;
}

class CachingSchedulerTest : public PrefixCacheTest {
 protected:
  const Tokenizer tokenizer = TokenizerOf(gguf);
};

TEST_F(CachingSchedulerTest, ASeedGivesTheSameWhateverTheBatchTheCacheAndTheThreads) {
  Scheduler alone(*cold, tokenizer);
  const std::vector<Drawn> expected = DrawAll(alone, std::launch::deferred);
  for (const size_t threads : {1, 2, 5}) {
    for (const size_t idle_limit : {0, 512, 1 << 20}) {
      SCOPED_TRACE(fmt::format("{} threads, {} idle tokens", threads, idle_limit));
      const std::unique_ptr<Backend> other = BackendOf(gguf, threads);
      Scheduler scheduler(*other, tokenizer, idle_limit);
      EXPECT_EQ(DrawAll(scheduler, std::launch::async), expected);
      EXPECT_EQ(DrawAll(scheduler, std::launch::deferred), expected);
      EXPECT_EQ(scheduler.usage().cached_tokens > 0, idle_limit > 0);
    }
  }
}

TEST_F(CachingSchedulerTest, ATightCacheFailsNobodyAndIsNeverExceeded) {
  for (const size_t blocks : {12, 15, 24}) {
    WatchedBackend tight(BackendOf(gguf, 1));
    tight.room = blocks * kCacheBlock;
    Scheduler scheduler(tight, tokenizer, tight.room);
    EXPECT_EQ(DrawAll(scheduler, std::launch::async), DrawAll(scheduler, std::launch::deferred));
    EXPECT_LE(tight.most_held, tight.room);
    EXPECT_GT(tight.most_held, tight.room * 3 / 4);
    EXPECT_EQ(scheduler.usage().idle, tight.HeldTokens());
    EXPECT_GT(scheduler.usage().cached_tokens, 0);
  }
}

TEST_F(CachingSchedulerTest, ARequestSharesThePromptOfOneThatIsStillBeingComputed) {
  Scheduler scheduler(backend, tokenizer, kCacheBlock);
  const GenerationRequest request{
      .prompt = Story(1, 4 * BackendLimits().prefill), .max_tokens = 5, .ignore_eos = true};
  std::future<Result<std::vector<Generated>>> second;
  backend.before_pass = [&] {
    if (backend.batches > 0) return;
    second = std::async(std::launch::async, [&] { return scheduler.Generate(request); });
    while (scheduler.usage().waiting == 0) SleepFor(Seconds(0.001));
  };
  EXPECT_EQ(Must(scheduler.Generate(request))[0].cached_tokens, 0);
  EXPECT_GE(Must(second.get())[0].cached_tokens, request.prompt.size() - kCacheBlock);
  EXPECT_EQ(scheduler.usage().idle, kCacheBlock);
}

TEST_F(CachingSchedulerTest, NothingIsKeptFromBeforeAFailureOfTheBackend) {
  Scheduler scheduler(backend, tokenizer, 4096);
  const GenerationRequest request{.prompt = Story(1, 200)};
  Must(scheduler.Generate(request));
  backend.broken = true;
  EXPECT_TRUE(Fails(scheduler.Generate(request), Code::kInternal));
  backend.broken = false;
  EXPECT_EQ(Must(scheduler.Generate(request))[0].cached_tokens, 0);
  EXPECT_EQ(Must(scheduler.Generate(request))[0].cached_tokens, 199);
}

}  // namespace
}  // namespace joust::runtime
