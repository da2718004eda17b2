// Ratings within parts of the votes, such as those with one tag.
#pragma once

#include <span>
#include <vector>

#include "arena/snapshot.h"
#include "arena/vote_log.h"

namespace joust::arena {

// Some of a log's votes, as their ascending indexes. Slices may overlap.
using Slice = std::vector<uint32_t>;

// A model is compared in a slice if it has so many votes inside it, and as many outside.
inline constexpr size_t kLeastVotesToCompare = 20;

// A model that does better or worse in a slice than its rating predicts, given its rivals there.
struct SliceDifference {
  size_t slice = 0;
  uint32_t model = 0;
  size_t votes = 0;           // Its own, in the slice.
  double score = 0;           // The share of them that it won, with a draw as a half.
  double expected_score = 0;  // What the ratings of all votes predict of that.
};

struct SliceFindings {
  size_t comparisons = 0;
  // If no model differs anywhere, there is a chance of at most 5% that this has an entry.
  std::vector<SliceDifference> differences;
};

// For both, every vote of the log must count.
SliceFindings CompareSlices(const VoteLog& log, std::span<const Slice> slices);
RatingSnapshot RateSlice(const VoteLog& log, const Slice& slice);  // With clustered intervals.

}  // namespace joust::arena
