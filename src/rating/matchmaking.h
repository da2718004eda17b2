#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace joust {

// Two different models out of `count`, which is at least 2. Every pair, and both ways of putting
// it on the screen, is equally likely.
std::pair<size_t, size_t> PickPair(size_t count, uint64_t seed);

}  // namespace joust
