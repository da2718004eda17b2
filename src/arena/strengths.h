// Ratings from comparisons of stored replies, where many comparisons share a conversation.
#pragma once

#include <span>
#include <vector>

#include "arena/jackknife.h"
#include "arena/snapshot.h"
#include "base/stats/ratio.h"

namespace joust::arena {

// One comparison of two contenders' replies. All three are known by their numbers, from 0.
struct Outcome {
  size_t conversation = 0;
  size_t a = 0;
  size_t b = 0;
  double score = 0;   // 1 if a won, 0 if b did, and a half for a tie.
  double length = 0;  // LengthLead() of the replies, or 0 to leave their length out of it.
  uint32_t voter = LoggedVote::kUnknown;  // From 1.
};

// (a - b) / (a + b). It is 0 if either is empty, as such a reply does not lose for its length.
double LengthLead(size_t a_chars, size_t b_chars);

// A Bradley-Terry fit with a term for length, and with a weak prior that keeps it finite on any
// outcomes. All figures are in Elo points, for replies of equal length.
//
// A variance is the larger of the posterior's and the one clustered by conversation and by voter.
// The first is too small if a conversation or a voter favours some contenders, and the second if
// the outcomes are few.
class Strengths {
 public:
  Strengths(size_t contenders, std::span<const Outcome> outcomes);

  size_t comparisons(size_t contender) const { return comparisons_[contender]; }

  // The mean of `group` less the mean of `others`. They may overlap, and neither is empty.
  Estimate Lead(std::span<const size_t> group, std::span<const size_t> others) const;
  Estimate Lead(size_t a, size_t b) const { return Lead({&a, 1}, {&b, 1}); }
  Estimate WorthOfTwiceTheLength() const;

  // The strongest first. Those without a comparison come last, and equals keep their order.
  std::vector<size_t> Ranked(std::vector<size_t> contenders) const;

 private:
  Estimate Sum(std::span<const Term> terms) const;

  std::vector<size_t> comparisons_;
  std::vector<double> estimates_;  // The strengths, and then the coefficient of length.
  std::vector<double> posterior_;  // Their covariance, as a square matrix.
  Jackknife jackknife_;
  size_t conversations_ = 0;
};

// The terms of the mean of `group` less the mean of `others`, with one for each parameter.
std::vector<Term> TermsOfLead(std::span<const size_t> group, std::span<const size_t> others);

}  // namespace joust::arena
