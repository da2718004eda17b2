#include "arena/decision_simulation.h"

#include <cmath>
#include <ranges>

#include "arena/outlook.h"
#include "arena/simulated_arena.h"
#include "arena/simulation_runs.h"
#include "arena/succession.h"

namespace joust::arena {
namespace {

// The models of one run. Their true ratings have a mean of zero.
struct SimulatedField {
  std::vector<double> truth;
  std::vector<Candidate> candidates;
};

SimulatedField DrawGrid(double spread, const Foreknowledge& known, Random& random) {
  const double effect = std::sqrt((spread * spread - known.interactions * known.interactions) /
                                  static_cast<double>(known.grid.size()));
  SimulatedField field{{0}, {{}}};
  for (size_t factor = 0; factor < known.grid.size(); ++factor) {
    SimulatedField wider;
    for (size_t level = 0; level < known.grid[factor]; ++level) {
      const double shift = effect * random.Normal();
      for (const auto& [rating, candidate] : std::views::zip(field.truth, field.candidates)) {
        wider.truth.push_back(rating + shift);
        wider.candidates.push_back(candidate);
        wider.candidates.back().prior.levels[std::to_string(factor)] = std::to_string(level);
      }
    }
    field = std::move(wider);
  }
  for (double& rating : field.truth) rating += known.interactions * random.Normal();
  const double mean = Mean(field.truth);
  for (double& rating : field.truth) rating -= mean;
  return field;
}

void DrawJudge(double correlation, double spread, bool misses_best, SimulatedField& field,
               Random& random) {
  std::vector<double> scores;
  scores.reserve(field.truth.size());
  for (const double rating : field.truth) {
    scores.push_back(correlation * rating +
                     std::sqrt(1 - correlation * correlation) * spread * random.Normal());
  }
  if (misses_best) {
    scores[std::ranges::max_element(field.truth) - field.truth.begin()] =
        std::ranges::min(scores) - 1;
  }
  std::vector<std::optional<Estimate>> ratings;
  ratings.reserve(scores.size());
  for (const double score : scores) ratings.emplace_back(Estimate{score});
  PutScores(ratings, "simulation", field.candidates);
}

SimulatedField DrawField(const Simulation& simulation, const Foreknowledge& known, Random& random) {
  SimulatedField field;
  if (known.grid.empty()) {
    field.truth = DrawTrueRatings(simulation.models, simulation.spread, random);
    // Otherwise the first of equal estimates would be the best.
    std::ranges::shuffle(field.truth, random);
    field.candidates.resize(simulation.models);
  } else {
    field = DrawGrid(simulation.spread, known, random);
  }
  if (known.judge) {
    DrawJudge(*known.judge, simulation.spread, known.judge_misses_best, field, random);
  }
  return field;
}

const std::pair<const std::string, Rating>& PlainLeader(const RatingSnapshot& snapshot) {
  return *std::ranges::max_element(snapshot.ratings(), {},
                                   [](const auto& each) { return each.second.rating; });
}

struct SelectionRun : SelectionReport {
  std::vector<bool> picked_well;  // After each fit.
};

SelectionRun RunSelection(const Simulation& simulation, const Foreknowledge& known, int64_t votes,
                          bool forecasts, Random random) {
  const auto [truth, candidates] = DrawField(simulation, known, random);
  SimulatedArena arena(simulation.electorate, random());
  for (size_t i = 0; i < truth.size(); ++i) arena.Deploy(truth[i], candidates[i].prior);
  SelectionRun run;
  std::optional<int64_t> due;  // The votes at which the forecast has the choice settled.
  if (simulation.loaded > 0) arena.Rotate(simulation.loaded, simulation.retirement.quorum);
  // A true rating's mean over the run stays what it was drawn to be.
  std::vector<double> drifts(simulation.drift > 0 ? truth.size() : 0);
  std::ranges::generate(drifts, [&] { return simulation.drift * random.Normal(); });
  const auto drift = [&](double share_of_run) {
    for (size_t i = 0; i < drifts.size(); ++i) arena.MoveTrueRating(i, share_of_run * drifts[i]);
  };
  const double mean_drift = drifts.empty() ? 0 : Mean(drifts);
  for (double& each : drifts) each -= mean_drift;
  drift(-0.5);

  while (arena.votes() < votes) {
    const int64_t step = std::min(simulation.refit, votes - arena.votes());
    arena.Play(step, MatchPolicyOf(simulation));
    drift(static_cast<double>(step) / static_cast<double>(votes));
    const Belief& belief = arena.estimates().belief();
    run.picked_well.push_back(std::ranges::max(truth) - truth[belief.Leader()] < kNegligibleLoss);
    if (forecasts && !due && arena.votes() >= votes / 10) {
      due = arena.votes() + VotesToSettle(belief, OutlookOf(belief));
    }
    if (due && arena.votes() <= *due) run.good_when_forecast = run.picked_well.back() ? 1 : 0;
  }

  const Outlook outlook = OutlookOf(arena.estimates().belief());
  const std::vector<Estimate> estimates = arena.estimates().OnScaleOf({});
  for (const auto& [estimate, rating] : std::views::zip(estimates, truth)) {
    const double error = estimate.value - kMeanRating - rating;
    if (std::abs(error) > kNormalCritical * std::sqrt(estimate.variance)) continue;
    run.coverage += 1 / static_cast<double>(truth.size());
  }
  const auto& [plain_leader, plain] = PlainLeader(arena.snapshot());
  run.good_picks = run.picked_well.back() ? 1 : 0;
  run.claimed = outlook.p_close;
  run.overrated = estimates[outlook.leader].value - kMeanRating - truth[outlook.leader];
  run.plain_overrated = plain.rating - kMeanRating - truth[std::stoul(plain_leader)];
  return run;
}

RingReport RunRing(const Simulation& simulation, int64_t votes, bool screens, Random random) {
  const std::vector<double> truth = DrawTrueRatings(simulation.models, simulation.spread, random);
  Electorate electorate = simulation.electorate;
  electorate.ring_model = simulation.models / 2;
  if (electorate.ring == 0) electorate.ring_share = 0;
  SimulatedArena arena(electorate, random(), screens);
  for (const double rating : truth) arena.Deploy(rating);
  while (arena.votes() < votes) {
    arena.Play(std::min(simulation.refit, votes - arena.votes()), MatchPolicyOf(simulation));
  }

  const auto flagged = [&](size_t first, size_t count) {
    const auto voters = arena.log().voters | std::views::drop(first) | std::views::take(count);
    return static_cast<double>(
               std::ranges::count(voters, VoterStanding::kExcluded, &LoggedVoter::standing)) /
           static_cast<double>(std::max(count, 1UZ));
  };
  const std::string id = std::to_string(electorate.ring_model);
  const Rating* rating = arena.snapshot().Find(id);
  return {.error = rating ? rating->rating - kMeanRating - truth[electorate.ring_model] : 0,
          .first = PlainLeader(arena.snapshot()).first == id ? 1.0 : 0.0,
          .ring_flagged = flagged(1 + electorate.regulars, electorate.ring),
          .honest_flagged = flagged(1, electorate.regulars)};
}

ChampionReport RunChampion(const Simulation& simulation, int64_t votes, double lead,
                           Random random) {
  SimulatedArena arena(simulation.electorate, random());
  for (size_t i = 1; i < simulation.models; ++i) arena.Deploy(0);
  ChampionReport report;
  std::string champion = arena.deployed().front();
  const auto play_until = [&](int64_t end, const std::string& winner) {
    while (arena.votes() < end && champion != winner) {
      arena.Play(std::min(simulation.refit, end - arena.votes()), MatchPolicyOf(simulation));
      const std::optional<Challenge> challenge = StrongestChallenge(
          arena.snapshot(), champion, arena.deployed(), simulation.retirement.quorum);
      if (!challenge || !challenge->succeeds()) continue;
      champion = challenge->id;
      report.changed = 1;
    }
  };
  if (arena.deployed().size() > 1) play_until(votes / 2, "");
  const int64_t earlier_votes = arena.votes();
  const std::string newcomer = arena.Deploy(lead);
  play_until(earlier_votes + votes, newcomer);
  if (champion != newcomer) return report;
  report.took_over = 1;
  report.votes = arena.votes() - earlier_votes;
  report.battles = arena.snapshot().ratings().at(newcomer).battles;
  return report;
}

// A run without the figure counts as above all others.
std::optional<double> MedianOf(std::span<const ChampionReport> runs,
                               std::optional<double> ChampionReport::* figure) {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const ChampionReport& run : runs) values.push_back((run.*figure).value_or(HUGE_VAL));
  std::ranges::sort(values);
  const double median = values[values.size() / 2];
  return std::isinf(median) ? std::nullopt : std::optional(median);
}

}  // namespace

SelectionReport SimulateSelection(const Simulation& simulation, const Foreknowledge& known,
                                  int64_t votes) {
  constexpr size_t kRunsPerForecast = 4;  // A forecast takes longer than a run.
  std::vector<SelectionRun> runs(simulation.runs);
  ForEachRun(simulation, [&](size_t number, Random random) {
    runs[number] = RunSelection(simulation, known, votes, number % kRunsPerForecast == 0, random);
  });
  SelectionReport means{.good_when_forecast = MeanOf(runs | std::views::stride(kRunsPerForecast),
                                                     &SelectionReport::good_when_forecast)};
  for (const auto measure :
       {&SelectionReport::good_picks, &SelectionReport::claimed, &SelectionReport::coverage,
        &SelectionReport::overrated, &SelectionReport::plain_overrated}) {
    means.*measure = MeanOf(runs, measure);
  }
  for (int64_t fits = std::ssize(runs.front().picked_well); fits > 0; --fits) {
    const auto good = std::ranges::count_if(
        runs, [&](const SelectionRun& run) { return run.picked_well[fits - 1]; });
    if (static_cast<double>(good) < kSettledChance * static_cast<double>(runs.size())) break;
    means.votes_needed = std::min(fits * simulation.refit, votes);
  }
  return means;
}

RingReport SimulateRing(const Simulation& simulation, int64_t votes, bool screens) {
  const auto runs = RunAll<RingReport>(
      simulation, [&](Random random) { return RunRing(simulation, votes, screens, random); });
  return {.error = MeanOf(runs, &RingReport::error),
          .first = MeanOf(runs, &RingReport::first),
          .ring_flagged = MeanOf(runs, &RingReport::ring_flagged),
          .honest_flagged = MeanOf(runs, &RingReport::honest_flagged)};
}

ChampionReport SimulateChampion(const Simulation& simulation, int64_t votes, double lead) {
  const auto runs = RunAll<ChampionReport>(
      simulation, [&](Random random) { return RunChampion(simulation, votes, lead, random); });
  return {.changed = MeanOf(runs, &ChampionReport::changed),
          .took_over = MeanOf(runs, &ChampionReport::took_over),
          .votes = MedianOf(runs, &ChampionReport::votes),
          .battles = MedianOf(runs, &ChampionReport::battles)};
}

}  // namespace joust::arena
