#pragma once

#include <map>
#include <optional>
#include <string>

#include "arena/jackknife.h"
#include "arena/snapshot.h"

namespace joust::arena {

// How much less a log's votes say than independent ones would, as they share voters and
// conversations. It knows models by name, so it can also widen a later fit of nearly the same
// votes. It never changes, so threads may share it.
class Clustering {
 public:
  // `snapshot` is the fit of the log's tallies.
  Clustering(const VoteLog& log, const RatingSnapshot& snapshot);

  // Sets the rating's standard error, interval and voters. A model that it lacks has no voters.
  void Widen(const std::string& id, Rating& rating) const;

  // What to add to the variance of the difference of two widened ratings, in points squared.
  double Excess(const Rating& a, const Rating& b) const;

 private:
  struct Model {
    size_t parameter = 0;
    ClusteredVariance variance;
  };

  Jackknife jackknife_;
  std::map<std::string, Model> models_;
};

// FitSnapshot() of the votes that count, with clustered intervals.
RatingSnapshot FitClustered(const VoteLog& log, const std::optional<Anchor>& anchor = std::nullopt);

}  // namespace joust::arena
