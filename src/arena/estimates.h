// Ratings from all that is known: people's votes, a judge's opinion, and the settings that models
// share. The model is
//
//   rating = slope * judge's score + an effect for each of the model's levels + a residual,
//
// and the votes decide how large the slope, the effects and the residuals are. So a judge is
// trusted as far as people agree with it, and a lucky model is drawn back towards the others.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arena/belief.h"
#include "arena/snapshot.h"

namespace joust::arena {

// What is known of a model before any vote.
struct Prior {
  std::string contest;  // Scores compare only within one, such as a trial. Empty if it has none.
  double score = 0;     // Its rating there, in about their standard deviations.
  double doubt = 1;     // The variance of `score`.
  std::map<std::string, std::string> levels;  // Its value of each factor of a grid.

  bool operator==(const Prior&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"contest"}, self.contest);
    visit({"score"}, self.score);
    visit({"doubt"}, self.doubt);
    visit({"levels"}, self.levels);
  }
};

struct Candidate {
  std::string id;
  Prior prior;
};

// Sets the scores of the candidates that have a rating, in points.
void PutScores(std::span<const std::optional<Estimate>> ratings, const std::string& contest,
               std::span<Candidate> candidates);

// The models of both sets of tallies, with scores from the judge's.
std::vector<Candidate> JudgedCandidates(std::span<const PairTally> votes,
                                        std::span<const PairTally> verdicts);

// It takes O(n^3) for n candidates. It never changes, so threads may share it.
class Estimates {
 public:
  Estimates() = default;  // Of no model.

  // Votes on other models than the candidates are left out. If `plain`, the fit of the same votes,
  // is clustered, they weigh as much less as it says.
  Estimates(std::span<const Candidate> candidates, std::span<const PairTally> tallies,
            const RatingSnapshot& plain = {});

  const std::vector<std::string>& ids() const { return ids_; }
  std::optional<size_t> IndexOf(const std::string& id) const;

  // Both are in the order of the candidates.
  const Belief& belief() const { return belief_; }
  const Belief& belief_without_judge() const { return without_judge_ ? *without_judge_ : belief_; }

  // Each candidate's estimate on the scale of `plain`: measured from its anchor, or else with the
  // same mean as the ratings of its main group.
  std::vector<Estimate> OnScaleOf(const RatingSnapshot& plain) const;

 private:
  std::vector<std::string> ids_;
  std::map<std::string, size_t> indexes_;
  Belief belief_;
  std::optional<Belief> without_judge_;  // If any candidate has a score.
};

}  // namespace joust::arena
