#include "arena/slices.h"

#include <algorithm>

#include "arena/bradley_terry.h"
#include "arena/clustering.h"
#include "arena/contrast.h"

namespace joust::arena {
namespace {

// One model's votes.
struct VotesOfModel {
  std::vector<uint32_t> indexes;  // In the log.
  std::vector<ScoredVote> scored;
};

std::vector<VotesOfModel> ObserveModels(const VoteLog& log) {
  const RatingSnapshot fit = FitSnapshot(log.Tallies());
  std::vector<double> ratings;
  ratings.reserve(log.models.size());
  for (const std::string& id : log.models) {
    const Rating* rating = fit.Find(id);
    ratings.push_back(rating ? rating->rating : kMeanRating);
  }
  std::vector<VotesOfModel> models(log.models.size());
  for (uint32_t index = 0; index < log.votes.size(); ++index) {
    const LoggedVote& vote = log.votes[index];
    const double chance = WinChance(ratings[vote.a] - ratings[vote.b]);
    const auto add = [&](uint32_t model, double score, double expected) {
      models[model].indexes.push_back(index);
      models[model].scored.push_back({log.VoterOf(vote), vote.conversation, score, expected});
    };
    add(vote.a, vote.score, chance);
    add(vote.b, 1 - vote.score, 1 - chance);
  }
  return models;
}

struct SplitVotes {
  std::vector<ScoredVote> inside;
  std::vector<ScoredVote> outside;

  SplitVotes(const VotesOfModel& votes, const Slice& slice) {
    for (size_t i = 0; i < votes.indexes.size(); ++i) {
      (std::ranges::binary_search(slice, votes.indexes[i]) ? inside : outside)
          .push_back(votes.scored[i]);
    }
  }

  bool has_enough() const {
    return std::min(inside.size(), outside.size()) >= kLeastVotesToCompare;
  }

  double ExpectedInside() const {
    double total = 0;
    for (const ScoredVote& vote : inside) total += vote.expected;
    return total / static_cast<double>(inside.size());
  }
};

}  // namespace

SliceFindings CompareSlices(const VoteLog& log, std::span<const Slice> slices) {
  const std::vector<VotesOfModel> models = ObserveModels(log);
  std::vector<std::pair<size_t, uint32_t>> compared;
  for (size_t slice = 0; slice < slices.size(); ++slice) {
    for (uint32_t model = 0; model < models.size(); ++model) {
      if (SplitVotes(models[model], slices[slice]).has_enough())
        compared.emplace_back(slice, model);
    }
  }
  SliceFindings findings{compared.size()};
  for (const auto& [slice, model] : compared) {
    const SplitVotes votes(models[model], slices[slice]);
    if (!Differ(votes.inside, votes.outside, compared.size())) continue;
    findings.differences.push_back(
        {slice, model, votes.inside.size(), MeanScore(votes.inside), votes.ExpectedInside()});
  }
  return findings;
}

RatingSnapshot RateSlice(const VoteLog& log, const Slice& slice) {
  VoteLog part{.models = log.models, .voters = log.voters};
  part.votes.reserve(slice.size());
  for (const uint32_t index : slice) part.votes.push_back(log.votes[index]);
  return FitClustered(part);
}

}  // namespace joust::arena
