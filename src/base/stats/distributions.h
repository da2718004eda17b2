#pragma once

namespace joust {

// The t beyond which, on either side, Student's distribution has the share `tails` of its mass,
// which is at most 5%.
double StudentCritical(double degrees_of_freedom, double tails = 0.05);

// The chance that a chi-square variable exceeds `value`.
double ChiSquareTail(double value, double degrees_of_freedom);

}  // namespace joust
