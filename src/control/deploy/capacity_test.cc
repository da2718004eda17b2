#include "control/deploy/capacity.h"

#include "support/testing.h"

namespace joust::control {
namespace {

using testing::HasSubstr;

constexpr uint64_t kGb = 1'000'000'000;

Allocation Holds(const std::string& id, const std::string& developer, const std::string& worker,
                 uint64_t gigabytes) {
  return {id, developer, {{worker, {}, gigabytes * kGb}}};
}

class CapacityTest : public testing::Test {
 protected:
  std::string Obstacle(const Allocation& wanted) const {
    return capacity.Obstacle(held, {&wanted, 1}).value_or("none");
  }

  Capacity capacity{.memory = 10 * kGb};
  std::vector<Allocation> held{Holds("a1", "ann", "w1", 4), Holds("a2", "ann", "w1", 4),
                               Holds("b1", "bob", "w2", 3)};
};

TEST_F(CapacityTest, ASharedWorkerCountsOnce) {
  EXPECT_EQ(Obstacle(Holds("c1", "cy", "w3", 3)), "none");
  EXPECT_THAT(Obstacle(Holds("c1", "cy", "w3", 4)), HasSubstr("memory budget"));
  capacity.memory = kGb;
  EXPECT_EQ(Obstacle(Holds("c1", "cy", "w1", 4)), "none");
}

TEST_F(CapacityTest, QuotasAreEachDevelopersOwnAndSpareEvaluations) {
  capacity.developer_submissions = 2;
  capacity.developer_memory = 4 * kGb;
  EXPECT_THAT(Obstacle(Holds("a3", "ann", "w1", 4)), HasSubstr("ann has reached the quota of 2"));
  EXPECT_THAT(Obstacle(Holds("b2", "bob", "w3", 2)), HasSubstr("over bob's quota"));
  EXPECT_EQ(Obstacle(Holds("b2", "bob", "w3", 1)), "none");
  EXPECT_EQ(Obstacle(Holds("a1", "", "guard", 3)), "none");
}

TEST_F(CapacityTest, WhatCanNeverFitNamesTheLimit) {
  capacity.developer_memory = 5 * kGb;
  EXPECT_TRUE(capacity.CheckAlone(Holds("c1", "cy", "w", 5)));
  EXPECT_TRUE(Fails(capacity.CheckAlone(Holds("c1", "cy", "w", 6)), Code::kNoSpace, "quota"));
  EXPECT_TRUE(Fails(capacity.CheckAlone(Holds("c1", "", "w", 11)), Code::kNoSpace, "memory_mb"));
}

TEST_F(CapacityTest, TheEstimateFollowsTheProfileAndIsCappedByTheCacheLimit) {
  capacity.cache_limit = kGb;
  Submission big{.findings = {.model = {.parameters = 32 * kGb,
                                        .context_length = 4096,
                                        .cache_bytes_per_token = 1'000'000}}};
  EXPECT_NEAR(capacity.WorkerOf(big).memory, 35 * kGb, 0.2 * kGb);
  big.settings.quantization = model::Quantization::kQ4;
  EXPECT_NEAR(capacity.WorkerOf(big).memory, 19 * kGb, 0.2 * kGb);
}

TEST_F(CapacityTest, TheEstimateCountsThePromptsThatBothModelsKeep) {
  capacity.cache_limit = 100 * kGb;
  const Submission chat{
      .findings = {.model = {.context_length = 4096, .cache_bytes_per_token = 1'000'000},
                   .reward = {.cache_bytes_per_token = 1000}}};
  const uint64_t without = capacity.WorkerOf(chat).memory;
  capacity.prefix_cache_limit = kGb;
  EXPECT_EQ(capacity.WorkerOf(chat).memory - without, kGb + uint64_t{64} * 1024 * 1000);
}

TEST(Capacity, OnAGpuTheCacheHoldsSixteenRequestsAndVllmsOneWholeContext) {
  // Mistral 24B has 40 layers, each with 8 heads of 128 halves for keys, and as many for values.
  constexpr uint64_t kPerToken = uint64_t{40} * 8 * 128 * 2 * 2;
  const Submission submission{.findings = {.model = {.parameters = 23'570'000'000,
                                                     .context_length = 32'768,
                                                     .cache_bytes_per_token = kPerToken},
                                           .weights = {.vllm_context = 2048}}};
  Capacity capacity{.vllm_has_gpus = true};
  const VllmDemand demand = Must(capacity.WorkerOf(submission).vllm);
  EXPECT_EQ(demand.cache, kPerToken * 16 * 1536);
  EXPECT_NEAR(demand.weights, 24.9e9, 0.3e9);  // A byte each, and two for 1.34 billion of them.
  capacity.cache_limit = 1 << 20;
  EXPECT_GT(Must(capacity.WorkerOf(submission).vllm).cache, 2048 * kPerToken);
}

constexpr uint64_t kGigabyte = 1'000'000'000;

// Llama 3.1 8B, whose keys and values take 128 KiB for each token.
Submission Llama8b(const Weights& weights,
                   model::Quantization quantization = model::Quantization::kQ8) {
  return {.settings = {.quantization = quantization},
          .findings = {.model = {.parameters = 8'030'000'000,
                                 .context_length = 131'072,
                                 .cache_bytes_per_token = 128 << 10,
                                 .attention_heads = 32,
                                 .adapter = model::AdapterFacts{.bytes = 80'000'000}},
                       .reward = {.parameters = weights.reward.empty() ? 0U : 100'000'000U},
                       .weights = weights}};
}

TEST(Sharing, AdaptersAndRewardModelsCountOnce) {
  const auto memory_of = [](std::initializer_list<Weights> all) {
    Allocation allocation;
    for (const Weights& weights : all)
      allocation.workers.push_back(Capacity().WorkerOf(Llama8b(weights)));
    return MemoryOf({&allocation, 1});
  };
  const Weights one{.model = "base", .adapter = "one"};
  const Weights two{.model = "base", .adapter = "two"};
  EXPECT_EQ(memory_of({one, two, two}), memory_of({{"base"}}) + 160'000'000);

  const Weights a{.model = "a", .reward = "r", .shares_reward = true};
  const Weights b{.model = "b", .reward = "r", .shares_reward = true};
  EXPECT_GT(memory_of({a}), memory_of({{"a"}}) + 100'000'000);
  EXPECT_EQ(memory_of({a, b}), memory_of({a}) + memory_of({{"b"}}));
}

TEST(Cards, TheCacheShrinksBeforeAModelLeavesTheCard) {
  Capacity capacity{.has_gpus = true, .vllm_has_gpus = true};
  const Submission own = Llama8b({"gguf"});
  const Submission on_vllm =
      Llama8b({.model = "m", .vllm_context = 2048, .vllm_quantization = model::Quantization::kF16});
  EXPECT_GT(capacity.WorkerOf(own).memory, 12 * kGigabyte);
  EXPECT_GT(capacity.WorkerOf(on_vllm).memory, 21 * kGigabyte);
  capacity.largest_gpu = 12 * kGigabyte;
  capacity.largest_vllm_card = 21 * kGigabyte;
  EXPECT_EQ(capacity.WorkerOf(own).memory, 12 * kGigabyte);
  EXPECT_LE(capacity.WorkerOf(on_vllm).memory, 21 * kGigabyte);
}

TEST(Cards, VllmWaitsForRoomOnThemWhateverTheMachineHas) {
  Capacity capacity{.memory = 500 * kGigabyte, .vllm_has_gpus = true, .vllm_cards = 24 * kGigabyte};
  const auto on_vllm = [&](const std::string& name) {
    return std::vector<Allocation>{
        {name, "", {capacity.WorkerOf(Llama8b({.model = name, .vllm_context = 2048}))}}};
  };
  EXPECT_FALSE(capacity.Obstacle({}, on_vllm("a")));
  EXPECT_THAT(capacity.Obstacle(on_vllm("a"), on_vllm("b")).value_or(""),
              testing::HasSubstr("vLLM's cards"));
  capacity.vllm_cards = 8 * kGigabyte;
  EXPECT_TRUE(Fails(capacity.CheckAlone(on_vllm("a").front()), Code::kNoSpace, "add a card"));
}

}  // namespace
}  // namespace joust::control
