#include "arena/simulation.h"

#include <algorithm>
#include <atomic>
#include <cassert>
#include <functional>
#include <thread>

#include "arena/simulated_arena.h"
#include "arena/simulation_runs.h"

namespace joust::arena {

void ForEachRun(const Simulation& simulation, const std::function<void(size_t, Random)>& run) {
  std::vector<uint64_t> seeds(simulation.runs);
  std::ranges::generate(seeds, Random(simulation.seed));
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads(std::min(simulation.threads, simulation.runs));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (size_t i = next++; i < seeds.size(); i = next++) run(i, Random(seeds[i]));
    });
  }
}

std::vector<double> DrawTrueRatings(size_t count, double spread, Random& random) {
  std::vector<double> ratings(count);
  std::ranges::generate(ratings, [&] { return spread * random.Normal(); });
  std::ranges::sort(ratings, std::greater());
  const double mean = Mean(ratings);
  for (double& rating : ratings) rating -= mean;
  return ratings;
}

MatchPolicy MatchPolicyOf(const Simulation& simulation) {
  return {.pairing = simulation.pairing, .keep = simulation.retirement.keep};
}

namespace {

// Until all models are linked by votes there is no leaderboard, and every measure is zero.
RankingReport Assess(const SimulatedArena& arena, std::span<const double> truth) {
  RankingReport report{.votes = arena.votes()};
  std::vector<Rating> ratings;
  for (const std::string& id : arena.deployed()) {
    const Rating* rating = arena.snapshot().Find(id);
    if (!rating || rating->group > 0) return report;
    ratings.push_back(*rating);
  }
  const auto count = static_cast<double>(ratings.size());
  for (size_t i = 0; i < ratings.size(); ++i) {
    const Rating& rating = ratings[i];
    const double margin = rating.high() - rating.rating;
    if (std::abs(rating.rating - kMeanRating - truth[i]) <= margin) report.coverage += 1 / count;
    if (rating.best_rank <= i + 1 && i + 1 <= rating.worst_rank) report.rank_coverage += 1 / count;
    if (i == 0) report.best_margin = margin;
    if (i > 0) report.rest_margin += margin / (count - 1);
  }
  const auto below_best = [&](const Rating& other) { return other.rating < ratings[0].rating; };
  report.found_best = std::all_of(ratings.begin() + 1, ratings.end(), below_best) ? 1 : 0;
  return report;
}

std::vector<RankingReport> RunRanking(const Simulation& simulation,
                                      std::span<const int64_t> checkpoints, Random random) {
  const std::vector<double> truth = DrawTrueRatings(simulation.models, simulation.spread, random);
  SimulatedArena arena(simulation.electorate, random());
  for (const double rating : truth) arena.Deploy(rating);
  // Uniform pairing never looks at the fit.
  const int64_t refit = simulation.pairing == Pairing::kUniform ? INT64_MAX : simulation.refit;
  std::vector<RankingReport> reports;
  for (const int64_t checkpoint : checkpoints) {
    while (arena.votes() < checkpoint) {
      arena.Play(std::min(refit, checkpoint - arena.votes()), MatchPolicyOf(simulation));
    }
    reports.push_back(Assess(arena, truth));
  }
  return reports;
}

RetirementReport RunRetirement(const Simulation& simulation, Entry entry, double gap,
                               Random random) {
  const RetirementPolicy& policy = simulation.retirement;
  std::vector<double> others = DrawTrueRatings(simulation.models - 1, simulation.spread, random);
  if (entry == Entry::kNewcomer) others.resize(policy.keep);
  SimulatedArena arena(simulation.electorate, random());
  for (const double rating : others) arena.Deploy(rating);
  if (entry == Entry::kNewcomer && others.size() > 1) {
    arena.Play(policy.battle_cap * std::ssize(others) / 2, {.pairing = Pairing::kUniform});
  }

  const std::string probe = arena.Deploy(others[policy.keep - 1] - gap);
  const int64_t earlier_votes = arena.votes();
  std::optional<RetirementOutcome> fate;
  while (!fate && arena.deployed().size() > policy.keep) {
    arena.Play(simulation.refit, MatchPolicyOf(simulation));
    for (const RetirementDecision& decision : arena.Retire(policy)) {
      if (decision.id == probe) fate = decision.outcome;
    }
  }
  return {.below_cut = fate == RetirementOutcome::kBelowCut ? 1.0 : 0.0,
          .at_cap = fate == RetirementOutcome::kAtCap ? 1.0 : 0.0,
          .kept = fate ? 0.0 : 1.0,
          .battles = static_cast<double>(arena.snapshot().ratings().at(probe).battles),
          .votes = static_cast<double>(arena.votes() - earlier_votes)};
}

}  // namespace

std::vector<RankingReport> SimulateRanking(const Simulation& simulation,
                                           std::span<const int64_t> checkpoints) {
  const auto runs = RunAll<std::vector<RankingReport>>(
      simulation, [&](Random random) { return RunRanking(simulation, checkpoints, random); });
  std::vector<RankingReport> means = runs.front();
  for (size_t i = 0; i < means.size(); ++i) {
    for (const auto measure :
         {&RankingReport::found_best, &RankingReport::coverage, &RankingReport::rank_coverage,
          &RankingReport::best_margin, &RankingReport::rest_margin}) {
      means[i].*measure = MeanOf(runs, [&](const auto& run) { return run[i].*measure; });
    }
  }
  return means;
}

RetirementReport SimulateRetirement(const Simulation& simulation, Entry entry, double gap) {
  assert(simulation.models > simulation.retirement.keep);
  const auto runs = RunAll<RetirementReport>(
      simulation, [&](Random random) { return RunRetirement(simulation, entry, gap, random); });
  return {.below_cut = MeanOf(runs, &RetirementReport::below_cut),
          .at_cap = MeanOf(runs, &RetirementReport::at_cap),
          .kept = MeanOf(runs, &RetirementReport::kept),
          .battles = MeanOf(runs, &RetirementReport::battles),
          .votes = MeanOf(runs, &RetirementReport::votes)};
}

}  // namespace joust::arena
