#include "base/stats/distributions.h"

#include <algorithm>
#include <numeric>
#include <unsupported/Eigen/SpecialFunctions>

namespace joust {

double StudentCritical(double degrees_of_freedom, double tails) {
  const double df = std::min(degrees_of_freedom, 1e7);  // Beyond that, betainc is imprecise.
  double low = 1.9;                                     // Below the normal distribution's 1.96.
  double high = 0.65 / tails;  // Above the value for one degree of freedom.
  while (high - low > 1e-9) {
    const double t = std::midpoint(low, high);
    const double beyond = Eigen::numext::betainc(df / 2, 0.5, df / (df + t * t));
    (beyond > tails ? low : high) = t;
  }
  return high;
}

double ChiSquareTail(double value, double degrees_of_freedom) {
  return Eigen::numext::igammac(degrees_of_freedom / 2, value / 2);
}

}  // namespace joust
