// Bradley-Terry ratings on the Elo scale: 400 points are odds of ten to one.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "domain/battle.h"

namespace joust {

struct Rating {
  double rating = 0;  // The mean over its group is 1000.
  double se = 0;      // The sandwich estimate; for a provisional rating, at least the posterior's.
  int64_t battles = 0;
  int64_t wins = 0;
  bool provisional = false;  // The votes do not pin it down yet.
  size_t group = 0;          // Ratings compare only within a group of models linked by votes.

  // The 95% interval.
  double low() const { return rating - 1.959964 * se; }
  double high() const { return rating + 1.959964 * se; }
};

// Rates every model with a vote. Ties and both-bad votes are half a win each.
//
// This is the maximum-likelihood fit wherever that exists. It does not while some models have won
// or lost all their votes against the rest, and then a weak prior keeps their group finite.
std::map<std::string, Rating> FitRatings(std::span<const PairTally> tallies);

}  // namespace joust
