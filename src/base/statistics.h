#pragma once

#include <span>
#include <vector>

namespace joust {

// Both need at least one value.
double Mean(std::span<const double> values);

// Interpolates linearly at rank `percent` / 100 * (n - 1).
double Percentile(std::vector<double> values, double percent);

}  // namespace joust
