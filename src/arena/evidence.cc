#include "arena/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "arena/normal.h"

namespace joust::arena {

// The likelihood ratio of a positive gap to none, averaged over half-normal priors on the gap:
// Robbins' mixture. Without a true gap it is a martingale, as far as the estimate is normal, and
// Ville's inequality gives the bound.
double Evidence(double gap, double variance) {
  struct HalfNormal {
    double weight;
    double deviation;
  };
  // Most weight is on close races. The rest is for hopeless models, whose gaps are vague.
  constexpr std::array<HalfNormal, 2> kPriors{{{0.9, 30}, {0.1, 300}}};
  constexpr double kMaxExponent = 600;  // Keeps the result finite.
  double evidence = 0;
  for (const auto [weight, deviation] : kPriors) {
    const double shrinkage = variance / (variance + deviation * deviation);
    const double z = gap * std::sqrt((1 - shrinkage) / variance);
    evidence += weight * 2 * std::sqrt(shrinkage) * NormalCdf(z) *
                std::exp(std::min(z * z / 2, kMaxExponent));
  }
  return evidence;
}

// A few busy voters could otherwise hide behind others who have voted once.
std::optional<std::string> Quorum::Objection(const std::string& id, const Rating& rating,
                                             Part part) const {
  constexpr double kEffectiveShare = 2.0 / 3;
  if (rating.voters < min_voters) {
    return fmt::format("the votes on {} come from {} voter{}, and {} are needed", id, rating.voters,
                       rating.voters == 1 ? "" : "s", min_voters);
  }
  if (rating.effective_voters < kEffectiveShare * static_cast<double>(min_voters)) {
    return fmt::format("a few voters have cast most of the votes on {}", id);
  }
  if ((part == Part::kWinner ? pushed_up : pushed_down).contains(id)) {
    return fmt::format("new and regular voters disagree about {}", id);
  }
  return std::nullopt;
}

}  // namespace joust::arena
