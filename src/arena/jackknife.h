// The covariance of a fit whose votes are not independent, as one voter's votes share their taste,
// and the votes on one conversation share its replies.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "arena/vote_log.h"

namespace joust::arena {

// One parameter of a fit, as a part of a weighted sum.
struct Term {
  size_t parameter = 0;
  double weight = 0;
};

// A logistic regression on the votes that count in a log. All is in log odds.
struct FitOfLog {
  std::span<const size_t> parameters;  // That of each of the log's models.
  std::span<const double> estimates;
  std::span<const double> covariance;  // From the Fisher information, as a square matrix.
  // A feature of each vote, whose coefficient is the last parameter. It may be empty.
  std::span<const double> features;
};

// How one model's votes are divided among voters, or among conversations.
struct Turnout {
  double votes = 0;
  double clusters = 0;

  double squares = 0;  // The sum of the squares of their sizes.

  // So many clusters of equal size would be as good.
  double effective_clusters() const { return squares > 0 ? votes * votes / squares : 0; }
};

// The variance of one weighted sum of parameters.
struct ClusteredVariance {
  double independent = 0;  // The usual sandwich estimate.
  double excess = 0;       // What clustering adds to that. It is never negative.
  double degrees_of_freedom = 0;
};

// Leaves out one voter at a time, then one conversation, then one voter's votes on a conversation,
// and combines the three as two-way clustering does. Each leaving out is one Newton step from the
// whole fit. A log with one voter only, or one conversation, is not clustered that way.
//
// For n parameters it keeps up to 32 n^2 bytes. Beyond sorting the votes it takes O(n^3), and
// O(k^3) for each cluster that has a large part of the votes on its k models.
class Jackknife {
 public:
  Jackknife() = default;  // Of no parameters.
  Jackknife(const VoteLog& log, const FitOfLog& fit);

  ClusteredVariance Of(std::span<const Term> terms) const;
  // Of each of `parameters` less the mean of `baseline`.
  std::vector<ClusteredVariance> Against(std::span<const size_t> parameters,
                                         std::span<const size_t> baseline) const;

  const Turnout& voters(size_t parameter) const { return turnouts_[kByVoter][parameter]; }

 private:
  enum Part : uint8_t { kByVoter, kByConversation, kByBoth, kIndependent, kParts };
  using Parts = std::array<double, kParts>;

  double Entry(size_t part, size_t row, size_t column) const;
  ClusteredVariance Combine(const Parts& parts, std::span<const Term> terms) const;

  size_t size_ = 0;
  // Square matrices. The first three are what a clustering adds to the last, or else empty.
  std::array<std::vector<double>, kParts> matrices_;
  std::array<std::vector<Turnout>, kIndependent> turnouts_;
};

}  // namespace joust::arena
