// Chooses which stored replies to compare next, so that comparisons go where they can change the
// winner. Both functions depend only on the outcomes so far, so a race can be resumed from them.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "arena/strengths.h"

namespace joust::arena {

// Every contender is compared so often before it can be left behind.
inline constexpr size_t kLeastComparisons = 20;

// The leader among `entrants`, and then those that may still beat it. The race is decided when
// only the leader is left. One that was left behind returns if the leader's lead shrinks.
std::vector<size_t> StillInRace(const Strengths& strengths, std::span<const size_t> entrants);

// Comparisons on one conversation, in which no contender appears twice.
struct Round {
  size_t conversation = 0;
  std::vector<std::array<size_t, 2>> pairs;
};

struct RoundChoice {
  size_t conversations = 0;
  std::span<const size_t> racers;
  std::span<const Outcome> done;  // No pair meets twice on one conversation. Scores are not read.
  // Whether two contenders have replies to a conversation that may be compared.
  std::function<bool(size_t conversation, size_t a, size_t b)> can_compare;
  uint64_t seed = 0;
};

// It takes the conversation that the racers have used least. Those who have used it least go first,
// each against the racer that it has met least. Nothing if no comparison is left.
std::optional<Round> NextRound(const RoundChoice& choice);

}  // namespace joust::arena
