#include "runtime/engine/scheduler.h"

#include <future>
#include <latch>
#include <set>

#include "support/models.h"
#include "support/testing.h"
#include "support/watched_backend.h"

namespace joust::runtime {
namespace {

GenerationRequest Request(uint64_t seed) {
  return {.prompt = Tokens(100, static_cast<Token>(10 + seed)),
          .candidates = 8,
          .max_tokens = 20,
          .ignore_eos = true,
          .seed = seed};
}

class SchedulerTest : public testing::Test {
 protected:
  std::vector<std::string> Texts(const GenerationRequest& request) {
    std::vector<std::string> texts;
    for (const Generated& candidate : Must(scheduler.Generate(request)))
      texts.push_back(candidate.text);
    return texts;
  }

  // Sends six requests at once, and expects what each gives alone.
  void ExpectCrowdMatchesSolitude() {
    std::array<std::future<std::vector<std::string>>, 6> crowd;
    for (size_t i = 0; i < crowd.size(); ++i) {
      crowd[i] = std::async(std::launch::async, [this, i] { return Texts(Request(i)); });
    }
    for (const auto& answer : crowd) answer.wait();
    for (size_t i = 0; i < crowd.size(); ++i) EXPECT_EQ(crowd[i].get(), Texts(Request(i)));
  }

  WatchedBackend backend{BackendOf(Converted("tiny/llama", model::Quantization::kQ8))};
  Tokenizer tokenizer = TokenizerOf(Converted("tiny/llama", model::Quantization::kQ8));
  Scheduler scheduler{backend, tokenizer};
};

TEST_F(SchedulerTest, PrefillsOnceAndDecodesAllCandidatesInOneBatch) {
  const std::vector<std::string> texts = Texts(Request(1));
  EXPECT_EQ(std::set(texts.begin(), texts.end()).size(), 8);
  EXPECT_EQ(backend.batches, 1 + 19);
  EXPECT_EQ(backend.tokens, 100 + 19 * 8);
  EXPECT_EQ(backend.open, 0);
}

TEST_F(SchedulerTest, DrawsTheLastRealTokenButNoPadding) {
  GenerationRequest request = Request(1);
  request.candidates = 32;
  request.max_tokens = 100;
  request.sampling = {.temperature = 10, .top_k = 0};
  Must(scheduler.Generate(request));
  EXPECT_EQ(backend.highest_token, tokenizer.unused().front() - 1);
}

TEST_F(SchedulerTest, ACandidateThatStopsLeavesTheBatch) {
  GenerationRequest request = Request(1);
  request.stop.words = {"e", "a"};
  size_t decoded = 0;
  for (const Generated& candidate : Must(scheduler.Generate(request))) {
    EXPECT_EQ(candidate.text.find_first_of("ea"), std::string::npos);
    decoded += candidate.tokens - 1;
  }
  EXPECT_LT(decoded, 19 * 8);
  EXPECT_EQ(backend.tokens, 100 + decoded);
}

TEST_F(SchedulerTest, ASinkHearsAllOfEachCandidateAsItIsWritten) {
  GenerationRequest request = Request(1);
  request.stop.words = {"e t", " a"};
  std::vector<std::string> heard(request.candidates);
  std::set<size_t> batches;
  request.sink = [&](size_t candidate, std::string_view text) {
    heard[candidate] += text;
    batches.insert(backend.batches);
  };
  const std::vector<std::string> texts = Texts(request);
  EXPECT_EQ(heard, texts);
  EXPECT_GT(batches.size(), request.max_tokens / 2);
}

TEST_F(SchedulerTest, ASeedGivesTheSameCandidatesWhateverSharesTheBatch) {
  ExpectCrowdMatchesSolitude();
  EXPECT_LE(backend.most_open, backend.limits().candidates + 8);
}

TEST_F(SchedulerTest, RequestsThatDoNotFitTogetherTakeTurns) {
  backend.room = backend.RoomFor(100, 8, 20) + 1;
  ExpectCrowdMatchesSolitude();
  EXPECT_EQ(backend.most_open, 1 + 8);
}

TEST_F(SchedulerTest, ACancelledRequestFreesItsSequences) {
  for (const size_t batches : {0, 3}) {
    GenerationRequest request = Request(1);
    request.cancelled = [&] { return backend.batches >= batches; };
    EXPECT_TRUE(Fails(scheduler.Generate(request), Code::kCancelled));
    EXPECT_EQ(backend.batches, batches);
    EXPECT_EQ(backend.open, 0);
  }
}

TEST_F(SchedulerTest, APromptThatIsCancelledHalfwayRunsNoFurther) {
  WatchedBackend far_sighted(BackendOf(WithLongContext("tiny/llama")));
  Scheduler patient(far_sighted, tokenizer);
  GenerationRequest request{.prompt = Tokens(4 * BackendLimits().prefill, 9)};
  request.cancelled = [&] { return far_sighted.batches >= 2; };
  EXPECT_TRUE(Fails(patient.Generate(request), Code::kCancelled));
  EXPECT_EQ(far_sighted.tokens, 2 * BackendLimits().prefill);
  EXPECT_EQ(far_sighted.open, 0);
  EXPECT_EQ(patient.usage().reserved, 0);
}

TEST_F(SchedulerTest, AFullQueueRefusesAndThoseWhoLeaveItNeverRun) {
  backend.room = backend.RoomFor(100, 8, 20);
  std::atomic<bool> gone = false;
  GenerationRequest waiter = Request(2);
  waiter.cancelled = [&] { return gone.load(); };
  std::vector<std::future<Result<std::vector<Generated>>>> waiters;
  waiters.reserve(Scheduler::kMaxWaiting);
  backend.before_pass = [&] {
    if (backend.batches == 2) {
      EXPECT_EQ(scheduler.usage().waiting, 0);
    }
    if (backend.batches != 1) return;
    while (waiters.size() < Scheduler::kMaxWaiting) {
      waiters.push_back(std::async(std::launch::async, [&] { return scheduler.Generate(waiter); }));
    }
    while (scheduler.usage().waiting < Scheduler::kMaxWaiting) SleepFor(Seconds(0.001));
    EXPECT_TRUE(Fails(scheduler.Generate(waiter), Code::kBusy, "Try again"));
    gone = true;
  };
  EXPECT_EQ(Texts(Request(1)).size(), 8);
  ASSERT_EQ(waiters.size(), Scheduler::kMaxWaiting);
  for (auto& each : waiters) EXPECT_TRUE(Fails(each.get(), Code::kCancelled));
  EXPECT_EQ(backend.tokens, 100 + 19 * 8);
}

TEST_F(SchedulerTest, OutlivesAFailureOfTheBackend) {
  backend.broken = true;
  EXPECT_TRUE(Fails(scheduler.Generate(Request(1)), Code::kInternal, "fell over"));
  backend.broken = false;
  EXPECT_EQ(Texts(Request(1)).size(), 8);
}

TEST_F(SchedulerTest, RefusesWhatCanNeverRun) {
  EXPECT_TRUE(Fails(scheduler.Generate({}), Code::kInvalid, "empty"));
  EXPECT_TRUE(Fails(scheduler.Generate({.prompt = {448}}), Code::kInvalid, "0 to 447"));
  EXPECT_TRUE(Fails(scheduler.Generate({.prompt = {1}, .max_tokens = 256}), Code::kInvalid,
                    "context of 256"));
  backend.room = 64;
  EXPECT_TRUE(Fails(scheduler.Generate(Request(1)), Code::kInvalid, "--cache-mb"));
}

class FairSchedulerTest : public SchedulerTest {
 protected:
  static GenerationRequest From(model::CallerKind kind, const std::string& name, uint64_t seed) {
    GenerationRequest request = Request(seed);
    request.caller = {kind, name};
    return request;
  }

  // The order in which they end. Each arrives after the one before, while the first is held in a
  // pass.
  std::vector<size_t> OrderOfEnding(std::vector<GenerationRequest> requests) {
    std::latch holding(1);
    std::latch all_arrived(1);
    backend.before_pass = [&, passes = 0] mutable {
      if (++passes != 3) return;
      holding.count_down();
      all_arrived.wait();
    };
    // A request is asked whether it is cancelled after each of its passes, for the last time at its
    // end.
    std::vector<size_t> order;
    std::vector<std::future<std::vector<std::string>>> answers;
    answers.reserve(requests.size());
    for (size_t i = 0; i < requests.size(); ++i) {
      requests[i].cancelled = [&order, i] {
        std::erase(order, i);
        order.push_back(i);
        return false;
      };
      answers.push_back(
          std::async(std::launch::async, [this, request = requests[i]] { return Texts(request); }));
      holding.wait();
      while (scheduler.usage().waiting < i) SleepFor(Seconds(0.001));
    }
    all_arrived.count_down();
    for (const auto& answer : answers) answer.wait();
    backend.before_pass = nullptr;
    for (size_t i = 0; i < requests.size(); ++i) {
      requests[i].cancelled = nullptr;
      EXPECT_EQ(answers[i].get(), Texts(requests[i]));
    }
    return order;
  }

  void LeaveRoomForOne() { backend.room = backend.RoomFor(100, 8, 20); }
};

TEST_F(FairSchedulerTest, AnApplicationTakesTheRoomOfAVisitorWhoThenGetsTheSameText) {
  using enum model::CallerKind;
  LeaveRoomForOne();
  EXPECT_THAT(OrderOfEnding(
                  {From(kVisitor, "v", 1), From(kVisitor, "v", 2), From(kApplication, "shop", 3)}),
              testing::ElementsAre(2, 0, 1));
}

TEST_F(FairSchedulerTest, BesideAnApplicationAVisitorsPromptGoesInPieces) {
  const auto traffic = std::make_shared<Traffic>();
  Scheduler sharing(backend, tokenizer, 0, traffic);
  const GenerationRequest request = From(model::CallerKind::kVisitor, "v", 1);
  const std::string alone = Must(sharing.Generate(request))[0].text;
  EXPECT_EQ(backend.batches, 1 + 19);
  const Traffic::LiveRequest applications = traffic->Enter();
  EXPECT_EQ(Must(sharing.Generate(request))[0].text, alone);
  EXPECT_EQ(backend.batches, (1 + 19) + (4 + 19));
}

TEST_F(FairSchedulerTest, ACallerWithAFullBatchDoesNotKeepAnotherWaiting) {
  using enum model::CallerKind;
  std::vector requests{From(kDeveloper, "eve", 1), From(kDeveloper, "eve", 2),
                       From(kVisitor, "v", 3)};
  requests[0].candidates = 32;
  requests[0].max_tokens = 60;
  EXPECT_THAT(OrderOfEnding(requests), testing::ElementsAre(2, 0, 1));
}

}  // namespace
}  // namespace joust::runtime
