// Which model takes the champion's place.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "arena/evidence.h"

namespace joust::arena {

// The chance that one of its present rivals ever takes the champion's place, if none is better.
inline constexpr double kChampionAlpha = 0.05;

// A challenger's case against the champion.
struct Challenge {
  std::string id;
  double gap = 0;  // Its rating less the champion's.
  double se = 0;
  double evidence = 0;
  double needed = 0;      // It grows with the number of challengers.
  std::string objection;  // The quorum's.

  bool succeeds() const { return evidence >= needed && objection.empty(); }
  std::string Explain(const std::string& champion) const;  // Whole sentences.
};

// The highest rated of those that succeed, or else the one with most evidence. Nothing if no
// challenger is rated above the champion. It may be asked after every vote.
std::optional<Challenge> StrongestChallenge(const RatingSnapshot& snapshot,
                                            const std::string& champion,
                                            std::span<const std::string> challengers,
                                            const Quorum& quorum);

// For a place that has fallen vacant: of the candidates with a quorum and a settled rating, the one
// whose interval has the highest lower end.
std::optional<std::string> SafestChoice(const RatingSnapshot& snapshot,
                                        std::span<const std::string> candidates,
                                        const Quorum& quorum);

}  // namespace joust::arena
