// Which model to load next, when they do not all fit in memory.
#pragma once

#include <optional>
#include <vector>

#include "arena/matchmaking.h"

namespace joust::arena {

// So few that each model's votes are spread over the arena's whole life. Voters' tastes may drift,
// and a model that had all its votes early would then be rated by other tastes than the rest.
inline constexpr int64_t kBattlesBetweenSwaps = 20;

// By positions among the matchmaker's candidates.
struct Swap {
  size_t load = 0;
  size_t rival = 0;  // It should stay, if it is loaded.
};

// Draws the pair that would battle next if all were loaded, and loads one side of it. So models are
// loaded about as often as the ratings need their votes. Nothing if both are loaded.
std::optional<Swap> ChooseSwap(const Matchmaker& all, const std::vector<bool>& loaded,
                               uint64_t seed);

}  // namespace joust::arena
