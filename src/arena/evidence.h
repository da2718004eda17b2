// What it takes for votes to retire a model, or to crown one.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "arena/snapshot.h"

namespace joust::arena {

// The odds that the votes give for a true gap above zero. Without one they ever reach 1 / alpha
// with a chance of alpha at most, however often they are looked at.
double Evidence(double gap, double variance);

// Keeps a few voters from deciding for all.
struct Quorum {
  enum class Part : uint8_t { kWinner, kLoser };

  int64_t min_voters = 10;  // At 1, any voter may decide alone.
  // The models that newcomers like suspiciously more than regulars do, and less.
  std::set<std::string> pushed_up;
  std::set<std::string> pushed_down;

  // Why the model's votes cannot give it that part yet, as a clause. Nothing if they can.
  std::optional<std::string> Objection(const std::string& id, const Rating& rating,
                                       Part part) const;
};

}  // namespace joust::arena
