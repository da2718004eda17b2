#include "front/cli/simulate.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "front/cli/terminal.h"

namespace joust::front {
namespace {

// One figure, as both JSON and the table show it.
struct Figure {
  std::string key;
  std::string heading;
  Json value;
  std::string text;
};
using Row = std::vector<Figure>;

Figure Share(const char* key, const char* heading, double share) {
  return {key, heading, share, fmt::format("{:.1f}%", 100 * share)};
}

Figure Number(const char* key, const char* heading, double number, int decimals) {
  return {key, heading, number, fmt::format("{:.{}f}", number, decimals)};
}

Figure Count(const char* key, const char* heading, std::optional<double> number) {
  if (!number) return {key, heading, nullptr, "-"};
  return {key, heading, std::llround(*number), fmt::format("{:.0f}", *number)};
}

Figure PairingOf(const arena::Simulation& simulation) {
  const std::string name(arena::kPairingNames[simulation.pairing]);
  return {"pairing", "Pairing", name, name};
}

std::vector<Row> RankingRows(const arena::Simulation& simulation, int64_t votes) {
  std::vector<int64_t> checkpoints;
  for (const int64_t divisor : {10, 6, 3, 1}) checkpoints.push_back(votes / divisor);
  std::vector<Row> rows;
  for (const arena::RankingReport& report : arena::SimulateRanking(simulation, checkpoints)) {
    rows.push_back({PairingOf(simulation),
                    {"votes", "Votes", report.votes, std::to_string(report.votes)},
                    Share("found_best", "Found the best", report.found_best),
                    Share("coverage", "Intervals cover", report.coverage),
                    Share("rank_coverage", "Ranks cover", report.rank_coverage),
                    Number("best_margin", "Best +/-", report.best_margin, 1),
                    Number("rest_margin", "Rest +/-", report.rest_margin, 1)});
  }
  return rows;
}

std::vector<Row> RetirementRows(const arena::Simulation& simulation, arena::Entry entry,
                                std::span<const double> gaps) {
  std::vector<Row> rows;
  for (const double gap : gaps) {
    const arena::RetirementReport report = arena::SimulateRetirement(simulation, entry, gap);
    rows.push_back({PairingOf(simulation), Number("gap", "Below the cut by", gap, 1),
                    Share("retired_on_evidence", "Retired on evidence", report.below_cut),
                    Share("retired_at_cap", "At the cap", report.at_cap),
                    Share("kept", "Kept", report.kept),
                    Number("battles", "Its battles", report.battles, 0),
                    Number("votes", "All votes", report.votes, 0)});
  }
  return rows;
}

Row SelectionRow(const arena::Simulation& simulation, const arena::Foreknowledge& known,
                 int64_t votes) {
  const arena::SelectionReport report = arena::SimulateSelection(simulation, known, votes);
  return {PairingOf(simulation),
          Count("votes_needed", "Votes needed", report.votes_needed),
          Share("good_when_forecast", "Good when forecast", report.good_when_forecast),
          Count("votes", "After votes", votes),
          Share("good_picks", "Good picks", report.good_picks),
          Share("claimed", "Claimed", report.claimed),
          Share("coverage", "Estimates cover", report.coverage),
          Number("overrated", "Overrated by", report.overrated, 1),
          Number("plain_overrated", "In the plain fit", report.plain_overrated, 1)};
}

// The ring's effect is measured from runs without it, as adaptive pairing has a bias of its own.
std::vector<Row> RingRows(arena::Simulation simulation, const SimulateOptions& options,
                          int64_t votes) {
  const arena::RingReport honest = arena::SimulateRing(simulation, votes, true);
  std::vector<Row> rows;
  const auto add = [&](const arena::RingReport& report, bool screens) {
    rows.push_back({PairingOf(simulation),
                    Count("ring", "Ring", simulation.electorate.ring),
                    {"screening", "Screening", screens, screens ? "on" : "off"},
                    Number("shift", "Moves its model by", report.error - honest.error, 1),
                    Share("first", "It leads", report.first),
                    Share("ring_flagged", "Ring flagged", report.ring_flagged),
                    {"honest_flagged", "Regulars flagged", report.honest_flagged,
                     fmt::format("{:.2f}%", 100 * report.honest_flagged)}});
  };
  add(honest, true);
  simulation.electorate.ring_share = options.ring_share;
  for (const size_t ring : options.rings) {
    simulation.electorate.ring = ring;
    if (rows.size() == 1) add(arena::SimulateRing(simulation, votes, false), false);
    add(arena::SimulateRing(simulation, votes, true), true);
  }
  return rows;
}

std::vector<Row> ChampionRows(const arena::Simulation& simulation, int64_t votes,
                              std::span<const double> leads) {
  std::vector<Row> rows;
  for (const double lead : leads) {
    const arena::ChampionReport report = arena::SimulateChampion(simulation, votes, lead);
    rows.push_back({PairingOf(simulation), Number("gap", "Newcomer leads by", lead, 1),
                    Share("changed", "Champion changed", report.changed),
                    Share("took_over", "Newcomer took over", report.took_over),
                    Count("votes", "After votes", report.votes),
                    Count("battles", "Its battles", report.battles)});
  }
  return rows;
}

int64_t VotesOf(const SimulateOptions& options) {
  return options.votes.value_or(options.scenario == Scenario::kRanking ? 70'000 : 10'000);
}

size_t ModelsOf(const SimulateOptions& options) {
  constexpr size_t kBeyondAnyLimit = 1'000'000;
  size_t models = options.known.grid.empty() ? options.simulation.models : 1;
  for (const size_t levels : options.known.grid)
    models = std::min(models * levels, kBeyondAnyLimit);
  return models;
}

Result<> CheckForeknowledge(const SimulateOptions& options) {
  constexpr size_t kMostModels = 1000;
  const arena::Foreknowledge& known = options.known;
  if ((known.judge || !known.grid.empty()) && options.scenario != Scenario::kSelection) {
    return Fail(Code::kInvalid, "--judge and --grid are for --scenario selection. Add that.");
  }
  const arena::Simulation& simulation = options.simulation;
  if ((simulation.loaded > 0 || simulation.drift > 0) && options.scenario != Scenario::kSelection) {
    return Fail(Code::kInvalid, "--loaded and --drift are for --scenario selection. Add that.");
  }
  if (simulation.loaded > ModelsOf(options)) {
    return Fail(Code::kInvalid, "--loaded is above the {} models. Leave it out.",
                ModelsOf(options));
  }
  if (ModelsOf(options) > kMostModels) {
    return Fail(Code::kInvalid, "The grid has more than {} models. Give fewer levels.",
                kMostModels);
  }
  if (!known.grid.empty() && known.interactions > options.simulation.spread) {
    return Fail(Code::kInvalid, "--interactions is a part of --spread. Give at most {}.",
                options.simulation.spread);
  }
  return {};
}

Result<> Check(const SimulateOptions& options) {
  const size_t models = options.simulation.models;
  const size_t keep = options.simulation.retirement.keep;
  const size_t least_votes = 100 * models;  // So that the first checkpoint has a leaderboard.
  if (options.scenario == Scenario::kRanking && std::cmp_less(VotesOf(options), least_votes)) {
    return Fail(Code::kInvalid, "{} votes cannot rank {} models. Give --votes {} or more.",
                VotesOf(options), models, least_votes);
  }
  const bool retires =
      options.scenario == Scenario::kRetirement || options.scenario == Scenario::kNewcomer;
  if (retires && models <= keep) {
    return Fail(Code::kInvalid, "Keeping {} of {} models retires none. Give more --models.", keep,
                models);
  }
  const arena::Electorate& voters = options.simulation.electorate;
  if (retires && voters.regulars > 0) {
    return Fail(Code::kInvalid,
                "This scenario runs until the votes decide, which a few voters may never do. Leave "
                "out --voters.");
  }
  const bool needs_voters = options.scenario == Scenario::kRing || voters.taste > 0 ||
                            voters.one_time_share > 0 || voters.skip_rate > 0;
  if (needs_voters && voters.regulars == 0) {
    return Fail(Code::kInvalid,
                "A ring, --taste, --one-time and --skips need regular voters. Add --voters 200.");
  }
  return CheckForeknowledge(options);
}

std::vector<arena::Pairing> Pairings(const SimulateOptions& options) {
  if (!options.pairings.empty()) return options.pairings;
  if (options.scenario == Scenario::kRanking)
    return {arena::Pairing::kUniform, arena::Pairing::kAdaptive};
  return {arena::Pairing::kAdaptive};
}

std::vector<Row> Rows(const SimulateOptions& options, arena::Pairing pairing) {
  arena::Simulation simulation = options.simulation;
  simulation.pairing = pairing;
  const int64_t votes = VotesOf(options);
  switch (options.scenario) {
    case Scenario::kRanking:
      return RankingRows(simulation, votes);
    case Scenario::kRetirement:
      return RetirementRows(simulation, arena::Entry::kTogether, options.gaps);
    case Scenario::kNewcomer:
      return RetirementRows(simulation, arena::Entry::kNewcomer, options.gaps);
    case Scenario::kSelection:
      return {SelectionRow(simulation, options.known, votes)};
    case Scenario::kRing:
      return RingRows(simulation, options, votes);
    case Scenario::kChampion:
      return ChampionRows(simulation, votes, options.gaps);
  }
  std::unreachable();
}

Json ToJson(std::span<const Row> rows) {
  Json all = Json::array();
  for (const Row& row : rows) {
    Json& object = all.emplace_back();
    for (const Figure& figure : row) object[figure.key] = figure.value;
  }
  return all;
}

void PrintRows(std::span<const Row> rows) {
  std::vector<std::vector<std::string>> table(1);
  for (const Figure& figure : rows.front()) table.front().push_back(figure.heading);
  for (const Row& row : rows) {
    table.emplace_back();
    for (const Figure& figure : row) table.back().push_back(figure.text);
  }
  PrintTable(table);
}

}  // namespace

Result<> Simulate(const SimulateOptions& options) {
  JOUST_TRY(Check(options));
  std::vector<Row> rows;
  for (const arena::Pairing pairing : Pairings(options)) rows.append_range(Rows(options, pairing));
  if (options.json) {
    PrintJson(ToJson(rows));
    return {};
  }
  const arena::Simulation& simulation = options.simulation;
  PrintLine(fmt::format(
      "Means of {} runs with {} models, whose true ratings have a standard deviation of {}.",
      simulation.runs, ModelsOf(options),
      options.scenario == Scenario::kChampion ? 0 : simulation.spread));
  PrintRows(rows);
  return {};
}

}  // namespace joust::front
