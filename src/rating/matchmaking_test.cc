#include "rating/matchmaking.h"

#include <gtest/gtest.h>

#include <map>

namespace joust {
namespace {

TEST(PickPair, EveryOrderedPairIsEquallyLikely) {
  std::map<std::pair<size_t, size_t>, int> counts;
  for (uint64_t seed = 0; seed < 12'000; ++seed) ++counts[PickPair(4, seed)];
  EXPECT_EQ(counts.size(), 12);
  for (const auto& [pair, count] : counts) {
    EXPECT_NE(pair.first, pair.second);
    EXPECT_NEAR(count, 1000, 120);
  }
}

}  // namespace
}  // namespace joust
