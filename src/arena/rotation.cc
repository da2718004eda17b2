#include "arena/rotation.h"

namespace joust::arena {

std::optional<Swap> ChooseSwap(const Matchmaker& all, const std::vector<bool>& loaded,
                               uint64_t seed) {
  const auto [a, b] = all.Pick(seed);
  if (!loaded[a]) return Swap{a, b};
  if (!loaded[b]) return Swap{b, a};
  return std::nullopt;
}

}  // namespace joust::arena
