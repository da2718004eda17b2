#include "arena/snapshot.h"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "arena/clustering.h"
#include "arena/normal.h"

namespace joust::arena {

RatingSnapshot::RatingSnapshot(std::map<std::string, Rating> ratings,
                               std::vector<double> covariance, std::string anchor_id)
    : ratings_(std::move(ratings)),
      covariance_(std::move(covariance)),
      stride_(std::lround(std::sqrt(covariance_.size()))),
      anchor_id_(std::move(anchor_id)) {
  RankGroups();
}

void RatingSnapshot::Widen(std::shared_ptr<const Clustering> clustering) {
  clustering_ = std::move(clustering);
  for (auto& [id, rating] : ratings_) clustering_->Widen(id, rating);
  RankGroups();
}

void RatingSnapshot::RankGroups() {
  std::map<size_t, std::vector<Rating*>> groups;
  for (auto& [id, rating] : ratings_) groups[rating.group].push_back(&rating);
  for (const auto& [number, group] : groups) Rank(group);
}

const Rating* RatingSnapshot::Find(const std::string& id) const {
  const auto found = ratings_.find(id);
  return found == ratings_.end() ? nullptr : &found->second;
}

double RatingSnapshot::IndependentVariance(const Rating& a, const Rating& b) const {
  assert(a.group == b.group);
  const auto entry = [this](size_t row, size_t column) {
    return kSquaredPoints * covariance_[row * stride_ + column];
  };
  return std::max(0.0,
                  entry(a.index, a.index) + entry(b.index, b.index) - 2 * entry(a.index, b.index));
}

// Its users take the difference to be normal, so it is raised as far as Student's tails are longer.
double RatingSnapshot::DifferenceVariance(const Rating& a, const Rating& b) const {
  const double excess = clustering_ ? clustering_->Excess(a, b) : 0;
  const double longer = std::max(a.critical, b.critical) / kNormalCritical;
  return (IndependentVariance(a, b) + excess) * longer * longer;
}

double RatingSnapshot::DesignEffect(const Rating& a, const Rating& b) const {
  const double independent = IndependentVariance(a, b);
  return clustering_ && independent > 0 ? 1 + clustering_->Excess(a, b) / independent : 1;
}

// A model's range excludes only the places of those that differ from it significantly. Its
// comparisons share the 5% between them, so the range holds even among many equals.
void RatingSnapshot::Rank(const std::vector<Rating*>& group) const {
  const double z = NormalQuantile(1 - 0.025 / static_cast<double>(group.size() - 1));
  for (Rating* model : group) {
    model->best_rank = 1;
    model->worst_rank = group.size();
    for (const Rating* other : group) {
      const double lead = model->rating - other->rating;
      if (lead * lead <= z * z * DifferenceVariance(*model, *other)) continue;
      if (lead < 0) ++model->best_rank;
      if (lead > 0) --model->worst_rank;
    }
  }
}

}  // namespace joust::arena
