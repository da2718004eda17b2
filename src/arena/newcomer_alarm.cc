#include "arena/newcomer_alarm.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "arena/normal.h"
#include "arena/snapshot.h"

namespace joust::arena {
namespace {

constexpr int kMostVotesOfNewcomer = 3;

// Some votes on one model.
struct Results {
  double votes = 0;
  double score = 0;
  double surprise = 0;  // The score less what the ratings expect.
};

// One model's results with one kind of voter.
struct Audience {
  Results total;
  double squared_sizes = 0;  // Of each voter's number of votes.

  void Add(const Results& own, double squared_size) {
    total.votes += own.votes;
    total.score += own.score;
    total.surprise += own.surprise;
    squared_sizes += squared_size;
  }

  double MeanSurprise() const { return total.surprise / total.votes; }

  // Of that mean, if voters are honest and have tastes of 60 points.
  double Variance() const {
    const double taste = WinChance(60) - 0.5;
    return (total.votes / 4 + taste * taste * squared_sizes) / (total.votes * total.votes);
  }
};

struct Audiences {
  Audience newcomers;
  Audience regulars;
};

std::vector<Audiences> AudiencesOf(const VoteLog& log) {
  const std::vector<double> ratings = RoughRatings(log, std::vector<bool>(log.voters.size()));
  const auto results_of = [&](const LoggedVote& vote, uint32_t model) {
    const double score = model == vote.a ? vote.score : 1 - vote.score;
    const double expected = WinChance(ratings[model] - ratings[model == vote.a ? vote.b : vote.a]);
    return Results{vote.count, vote.count * score, vote.count * (score - expected)};
  };
  std::vector<Audiences> audiences(log.models.size());
  const auto add_voter = [&](std::span<const uint32_t> indexes) {
    double votes = 0;
    std::map<uint32_t, Audience> own;
    for (const uint32_t index : indexes) {
      const LoggedVote& vote = log.votes[index];
      votes += vote.count;
      for (const uint32_t model : {vote.a, vote.b}) own[model].Add(results_of(vote, model), 0);
    }
    const auto kind = votes > kMostVotesOfNewcomer ? &Audiences::regulars : &Audiences::newcomers;
    for (const auto& [model, each] : own) {
      (audiences[model].*kind).Add(each.total, each.total.votes * each.total.votes);
    }
  };
  log.ForEachGroup([&](const LoggedVote& vote) { return log.Counts(vote) ? log.VoterOf(vote) : 0; },
                   add_voter);
  for (const LoggedVote& vote : log.votes) {
    if (!log.Counts(vote) || log.VoterOf(vote) != LoggedVote::kUnknown) continue;
    for (const uint32_t model : {vote.a, vote.b}) {
      audiences[model].regulars.Add(results_of(vote, model), vote.count);
    }
  }
  return audiences;
}

}  // namespace

std::vector<NewcomerAlarm> FindNewcomerAlarms(const VoteLog& log) {
  constexpr double kLeastVotes = 20;
  constexpr double kFalseAlarms = 0.001;  // At one look, over all models.
  const std::vector<Audiences> audiences = AudiencesOf(log);
  const double needed =
      NormalQuantile(1 - kFalseAlarms / 2 / static_cast<double>(std::max(audiences.size(), 1UZ)));
  std::vector<NewcomerAlarm> alarms;
  for (size_t model = 0; model < audiences.size(); ++model) {
    const auto& [newcomers, regulars] = audiences[model];
    if (std::min(newcomers.total.votes, regulars.total.votes) < kLeastVotes) continue;
    const double gap = newcomers.MeanSurprise() - regulars.MeanSurprise();
    if (std::abs(gap) < needed * std::sqrt(newcomers.Variance() + regulars.Variance())) continue;
    alarms.push_back(
        {log.models[model], gap > 0,
         fmt::format("{} wins {:.0f}% of {:.0f} votes from voters who have cast at most {}, and "
                     "{:.0f}% of {:.0f} from the others. Someone may be voting {} it from many "
                     "accounts.",
                     log.models[model], 100 * newcomers.total.score / newcomers.total.votes,
                     newcomers.total.votes, kMostVotesOfNewcomer,
                     100 * regulars.total.score / regulars.total.votes, regulars.total.votes,
                     gap > 0 ? "for" : "against")});
  }
  return alarms;
}

}  // namespace joust::arena
