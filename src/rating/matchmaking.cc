#include "rating/matchmaking.h"

#include <cassert>
#include <random>

namespace joust {

std::pair<size_t, size_t> PickPair(size_t count, uint64_t seed) {
  assert(count >= 2);
  std::mt19937_64 random(seed);
  const size_t first = std::uniform_int_distribution<size_t>(0, count - 1)(random);
  const size_t distance = std::uniform_int_distribution<size_t>(1, count - 1)(random);
  return {first, (first + distance) % count};
}

}  // namespace joust
