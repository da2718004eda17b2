// Bradley-Terry ratings on the Elo scale: 400 points are odds of ten to one.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace joust::arena {

inline constexpr double kPointsPerLogOdds = 400 / std::numbers::ln10;
inline constexpr double kSquaredPoints = kPointsPerLogOdds * kPointsPerLogOdds;  // For variances.
inline constexpr double kMeanRating = 1000;
inline constexpr double kNormalCritical = 1.959964;  // Standard errors in half a 95% interval.

// The chance of beating a model that is so many points behind.
inline double WinChance(double points) { return 1 / (1 + std::exp(-points / kPointsPerLogOdds)); }

class Clustering;

// A model whose rating is fixed, so that the scale stays put while others come and go.
struct Anchor {
  std::string id;
  double rating = 1114;
};

struct Rating {
  double rating = 0;  // The mean over its group is 1000, unless it is anchored.
  double se = 0;      // The sandwich estimate; for a provisional rating, at least the posterior's.
  int64_t battles = 0;
  int64_t wins = 0;
  bool provisional = false;  // The votes do not pin it down yet.
  size_t group = 0;          // Ratings compare only within a group of models linked by votes.
  bool anchored = false;     // The anchor is in its group, and `se` is of the difference from it.

  // Its true rank in its group, counting from 1, is in this range with 95% confidence or more.
  size_t best_rank = 0;
  size_t worst_rank = 0;

  // Until it is widened by a Clustering, each vote is taken to come from another voter.
  int64_t voters = 0;
  double effective_voters = 0;        // So many who voted equally often would be as good.
  double critical = kNormalCritical;  // Student's, when the clusters are few.

  size_t index = 0;                       // Its row in the covariance of its snapshot,
  std::optional<size_t> clustered_index;  // and in that of the Clustering.

  // The 95% interval.
  double low() const { return rating - critical * se; }
  double high() const { return rating + critical * se; }
};

// One fit of the votes. Threads may share its const methods. It takes 8 n^2 bytes for n models.
class RatingSnapshot {
 public:
  RatingSnapshot() = default;  // Of no votes.

  // `covariance` is a square matrix in log odds. The ranks are worked out here.
  RatingSnapshot(std::map<std::string, Rating> ratings, std::vector<double> covariance,
                 std::string anchor_id);

  // Allows for votes that are not independent, in intervals, ranks and differences. Call it once.
  void Widen(std::shared_ptr<const Clustering> clustering);
  const std::shared_ptr<const Clustering>& clustering() const { return clustering_; }  // Or null.

  const std::map<std::string, Rating>& ratings() const { return ratings_; }
  const Rating* Find(const std::string& id) const;             // Null for a model without votes.
  const std::string& anchor_id() const { return anchor_id_; }  // Empty if none was asked for.

  // The Fisher information's inverse, in log odds. Ties make it too wide and nothing makes it too
  // narrow, if the votes are independent. It includes a shift of each group.
  std::span<const double> covariance() const { return covariance_; }

  // Both are for two of this snapshot's ratings in one group, in points squared. The first is as
  // covariance() has it. The second allows for clustering too: the safe side for a decision.
  double IndependentVariance(const Rating& a, const Rating& b) const;
  double DifferenceVariance(const Rating& a, const Rating& b) const;
  // How many of their votes are worth one independent vote. It is at least 1.
  double DesignEffect(const Rating& a, const Rating& b) const;

 private:
  void RankGroups();
  void Rank(const std::vector<Rating*>& group) const;

  std::map<std::string, Rating> ratings_;
  std::vector<double> covariance_;
  size_t stride_ = 0;
  std::string anchor_id_;
  std::shared_ptr<const Clustering> clustering_;
};

}  // namespace joust::arena
