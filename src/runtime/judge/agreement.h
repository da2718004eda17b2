// How well a judge agrees with people.
#pragma once

#include <span>
#include <string>

#include "base/stats/proportion.h"
#include "wire/comparison.h"

namespace joust::runtime {

// A pair of which people preferred a.
struct JudgedPreference {
  std::string thread;  // Pairs of one thread are not independent.
  size_t chosen_length = 0;
  size_t rejected_length = 0;
  wire::Comparison comparison;
};

// All are shares of the pairs, in which a tie counts half.
struct Agreement {
  size_t pairs = 0;
  double accuracy = 0;  // With both orders' log odds averaged.
  Interval interval;    // Of that, at 95%.
  double one_order_accuracy = 0;
  // How often it chose the reply that was shown first, less how often the second: from -1 to 1.
  double position_bias = 0;
  double longer_wins = 0;     // The accuracy of always choosing the longer reply.
  double chooses_longer = 0;  // How often the judge did so.
};

// There must be at least one.
Agreement MeasureAgreement(std::span<const JudgedPreference> preferences);

}  // namespace joust::runtime
