// The standard normal distribution.
#pragma once

#include <cmath>
#include <numbers>

namespace joust::arena {

inline double NormalDensity(double z) {
  return std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

inline double NormalCdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

// The inverse of NormalCdf, by bisection.
inline double NormalQuantile(double probability) {
  double z = 0;
  for (int bit = 3; bit > -32; --bit) z += std::ldexp(NormalCdf(z) < probability ? 1 : -1, bit);
  return z;
}

}  // namespace joust::arena
