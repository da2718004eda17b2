#include "arena/slices.h"

#include <random>
#include <ranges>

#include "support/testing.h"

namespace joust::arena {
namespace {

struct SlicedArena {
  uint32_t voters = 200;
  double taste = 0;       // The deviation of a voter's liking for each model, in points.
  double effect = 0;      // What model 0 gains in slice 0.
  bool by_voter = false;  // A voter is always in one slice, as with a tag for their country.
  bool by_pairs = false;  // Slice 0 has only the battles of models 0 and 3.

  // 2,000 votes on four models that are 40 points apart, in ten slices.
  SliceFindings Run(uint64_t seed) const {
    constexpr size_t kSlices = 10;
    std::mt19937_64 random(seed);
    std::normal_distribution<double> normal;
    std::vector<std::array<double, 4>> likings(voters);
    for (double& liking : std::views::join(likings)) liking = taste * normal(random);
    VoteLog log{.models = {"0", "1", "2", "3"}};
    log.voters.resize(voters + 1);
    std::vector<Slice> slices(kSlices);
    for (uint32_t index = 0; index < 2000; ++index) {
      const uint32_t voter = random() % voters;
      const size_t slice = by_voter ? voter % kSlices : random() % kSlices;
      const bool is_fixed = by_pairs && slice == 0;
      const uint32_t a = is_fixed ? 0 : random() % 4;
      const uint32_t b = is_fixed ? 3 : (a + 1 + random() % 3) % 4;
      const auto points = [&](uint32_t model) {
        return 40.0 * model + likings[voter][model] + (model == 0 && slice == 0 ? effect : 0);
      };
      const bool a_wins = std::bernoulli_distribution(WinChance(points(a) - points(b)))(random);
      log.votes.push_back({.a = a, .b = b, .voter = voter + 1, .score = a_wins ? 1.0F : 0.0F});
      slices[slice].push_back(index);
    }
    return CompareSlices(log, slices);
  }

  // Of 2,000 runs, the share that has such a difference.
  double ShareWith(const std::function<bool(const SliceDifference&)>& counts) const {
    int runs = 0;
    for (uint64_t seed = 0; seed < 2000; ++seed)
      runs += std::ranges::any_of(Run(seed).differences, counts) ? 1 : 0;
    testing::Test::RecordProperty(
        fmt::format("share_{}_{}_{}_{}", taste, effect, by_voter, by_pairs), runs);
    return runs / 2000.0;
  }
};

bool IsAnyDifference(const SliceDifference& /*difference*/) { return true; }

TEST(CompareSlices, SeldomFindsADifferenceWhereThereIsNone) {
  EXPECT_EQ(SlicedArena().Run(0).comparisons, 40);
  EXPECT_LE(SlicedArena().ShareWith(IsAnyDifference), 0.05);
}

TEST(CompareSlices, DoesNotTakeAFewVotersTasteForASlicesEffect) {
  EXPECT_LE((SlicedArena{.voters = 40, .taste = 150, .by_voter = true}.ShareWith(IsAnyDifference)),
            0.05);
}

TEST(CompareSlices, AllowsForTheRivalsInASlice) {
  EXPECT_LE(SlicedArena{.by_pairs = true}.ShareWith(IsAnyDifference), 0.05);
}

TEST(CompareSlices, FindsALargeDifference) {
  const auto is_the_true_one = [](const SliceDifference& each) {
    return each.slice == 0 && each.model == 0 && each.score > each.expected_score;
  };
  EXPECT_GE(SlicedArena{.effect = 200}.ShareWith(is_the_true_one), 0.9);
}

}  // namespace
}  // namespace joust::arena
