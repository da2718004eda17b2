#include "control/deploy/placement.h"

#include "control/deploy/nvidia_cards.h"
#include "support/testing.h"

namespace joust::control {
namespace {

constexpr uint64_t kGib = uint64_t{1} << 30;

class PlacementTest : public testing::Test {
 protected:
  // Places a worker for good, and says where.
  std::string Add(uint64_t gibibytes) {
    placed.push_back(Must(PlaceWorker(gibibytes * kGib, gpus, placed, 20 * kGib)));
    return placed.back().choice;
  }

  // Another program holds half of the second.
  std::vector<model::Gpu> gpus{{"A", "", 16 * kGib, 16 * kGib}, {"B", "", 12 * kGib, 24 * kGib}};
  std::vector<Placement> placed;
};

TEST_F(PlacementTest, WorkersThatStartTogetherDoNotTakeTheSameMemory) {
  EXPECT_EQ(Add(7), "A");
  EXPECT_EQ(Add(7), "B");
  EXPECT_EQ(Add(7), "A");
  EXPECT_EQ(Add(7), "none");
  EXPECT_EQ(Add(4), "B");
}

TEST_F(PlacementTest, ALoadedWorkerCountsOnceAndKeepsRoomForItsCache) {
  gpus.pop_back();
  Add(7);
  placed.back().loaded = true;
  gpus[0].free = 11 * kGib;  // It has taken 5 of its 7.5.
  EXPECT_EQ(Add(9), "none");
  EXPECT_EQ(Add(8), "A");
}

TEST_F(PlacementTest, AModelTooLargeForOneGpuIsSplitByTheirRoom) {
  gpus = {{"A", "", 3 * kGib, 3 * kGib},
          {"B", "", 18 * kGib + model::kGpuOverhead, 24 * kGib},
          {"C", "", 6 * kGib + model::kGpuOverhead, 24 * kGib}};
  EXPECT_EQ(Add(20), "B,C");
  EXPECT_EQ(placed[0].on_gpus["B"], 15 * kGib + model::kGpuOverhead);
  EXPECT_EQ(placed[0].on_gpus["C"], 5 * kGib + model::kGpuOverhead);
  EXPECT_EQ(placed[0].on_host, 0);
}

TEST_F(PlacementTest, WhatFitsNowhereIsRefused) {
  EXPECT_EQ(Add(26), "A,B");
  EXPECT_EQ(Add(15), "none");
  EXPECT_TRUE(Fails(PlaceWorker(6 * kGib, gpus, placed, 20 * kGib), Code::kNoSpace, "Deactivate"));
  EXPECT_EQ(Must(PlaceWorker(6 * kGib, gpus, placed, std::nullopt)).on_host, 6 * kGib);
}

TEST_F(PlacementTest, OnlyFreeDedicatedMemoryAddsToTheBudget) {
  gpus.push_back({"C", "", 8 * kGib, 8 * kGib, true});
  EXPECT_EQ(BudgetOf(gpus), 27 * kGib);
}

class VllmPlacementTest : public testing::Test {
 protected:
  // Places it for good, and says on which cards.
  std::string Add(uint64_t weights, uint64_t scorer = 0, uint64_t heads = 32) {
    const WorkerSpec spec{.vllm = VllmDemand{weights * kGib, 4 * kGib, 2 * kGib, heads},
                          .scorer_memory = scorer * kGib};
    const Result<Placement> placement = PlaceVllm(spec, cards, placed);
    if (!placement) return placement.error().message;
    return model::ChoiceOf(placed.emplace_back(*placement).vllm_cards);
  }

  static model::Gpu Card(const std::string& name, uint64_t gibibytes,
                         const std::string& kind = "H100") {
    return {name, kind, gibibytes * kGib, gibibytes * kGib, false, "", "GPU-" + name};
  }

  std::vector<model::Gpu> cards{Card("A", 80)};
  std::vector<Placement> placed;
};

TEST_F(VllmPlacementTest, SeveralShareACardWithTheirRewardModelsAndLeaveRoomForAGuard) {
  EXPECT_EQ(Add(25, 2), "A");
  EXPECT_EQ(placed[0].choice, "A");
  EXPECT_EQ(placed[0].on_gpus["A"], 33 * kGib + model::kGpuOverhead);
  EXPECT_EQ(Add(25, 2), "A");
  EXPECT_THAT(Add(6), testing::HasSubstr("Deactivate another model"));
  EXPECT_EQ(Add(4), "A");
  EXPECT_EQ(Must(PlaceWorker(2 * kGib, cards, placed, 0)).choice, "A");
}

TEST_F(VllmPlacementTest, ItIsSplitOverAPowerOfTwoOfOneKindThatDividesItsHeads) {
  cards = {Card("A", 40, "A100"), Card("B", 24, "L4"), Card("C", 24, "L4"),
           Card("D", 24, "L4"),   Card("E", 24, "L4"), Card("F", 24, "L4")};
  EXPECT_THAT(Add(48, 0, 30), testing::HasSubstr("several of one kind"));
  EXPECT_EQ(Add(48), "B,C,D,E");
  EXPECT_EQ(placed[0].on_gpus["E"], 15 * kGib);
  EXPECT_EQ(Add(30), "A");
}

TEST_F(VllmPlacementTest, ACardHasLibllamasNameIfThatKnowsIt) {
  const std::vector<model::Gpu> seen{{.name = "GPU-1", .slot = "0000:01:00.0", .uuid = "GPU-1"},
                                     {.name = "GPU-2", .slot = "0000:02:00.0", .uuid = "GPU-2"}};
  const std::vector<model::Gpu> gpus{{.name = "Vulkan0", .slot = "0000:02:00.0"}};
  EXPECT_EQ(model::ChoiceOf(MatchCards(seen, "auto", gpus)), "GPU-1,Vulkan0");
  EXPECT_EQ(model::ChoiceOf(MatchCards(seen, "Vulkan0", gpus)), "Vulkan0");
}

}  // namespace
}  // namespace joust::control
