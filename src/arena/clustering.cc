#include "arena/clustering.h"

#include <cmath>

#include "arena/bradley_terry.h"
#include "base/stats/distributions.h"

namespace joust::arena {
namespace {

Jackknife JackknifeOf(const VoteLog& log, const RatingSnapshot& snapshot) {
  std::vector<size_t> parameters(log.models.size());
  std::vector<double> estimates(snapshot.ratings().size());
  for (size_t model = 0; model < log.models.size(); ++model) {
    const Rating* rating = snapshot.Find(log.models[model]);
    if (rating == nullptr) continue;
    parameters[model] = rating->index;
    estimates[rating->index] = rating->rating / kPointsPerLogOdds;
  }
  return {log, {parameters, estimates, snapshot.covariance()}};
}

}  // namespace

Clustering::Clustering(const VoteLog& log, const RatingSnapshot& snapshot)
    : jackknife_(JackknifeOf(log, snapshot)) {
  std::map<size_t, std::vector<size_t>> groups;
  std::vector<const std::string*> ids(snapshot.ratings().size());
  for (const auto& [id, rating] : snapshot.ratings()) {
    groups[rating.group].push_back(rating.index);
    ids[rating.index] = &id;
  }
  const Rating* anchor = snapshot.Find(snapshot.anchor_id());
  for (const auto& [group, members] : groups) {
    const bool anchored = anchor != nullptr && anchor->group == group;
    const std::vector<ClusteredVariance> variances =
        jackknife_.Against(members, anchored ? std::vector{anchor->index} : members);
    for (size_t i = 0; i < members.size(); ++i) {
      models_[*ids[members[i]]] = {members[i], variances[i]};
    }
  }
}

void Clustering::Widen(const std::string& id, Rating& rating) const {
  const auto found = models_.find(id);
  rating.voters = 0;
  rating.effective_voters = 0;
  if (found == models_.end()) return;
  const auto& [parameter, variance] = found->second;
  const Turnout& turnout = jackknife_.voters(parameter);
  rating.voters = std::llround(turnout.clusters);
  rating.effective_voters = turnout.effective_clusters();
  rating.clustered_index = parameter;
  if (variance.excess == 0) return;
  rating.se = std::sqrt(rating.se * rating.se + kSquaredPoints * variance.excess);
  rating.critical = std::max(rating.critical, StudentCritical(variance.degrees_of_freedom));
}

double Clustering::Excess(const Rating& a, const Rating& b) const {
  if (!a.clustered_index || !b.clustered_index) return 0;
  const std::array difference{Term{*a.clustered_index, 1}, Term{*b.clustered_index, -1}};
  return kSquaredPoints * jackknife_.Of(difference).excess;
}

RatingSnapshot FitClustered(const VoteLog& log, const std::optional<Anchor>& anchor) {
  RatingSnapshot snapshot = FitSnapshot(log.Tallies(), anchor);
  snapshot.Widen(std::make_shared<const Clustering>(log, snapshot));
  return snapshot;
}

}  // namespace joust::arena
