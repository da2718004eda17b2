#include "front/cli/rating_flags.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "base/env.h"
#include "base/text.h"
#include "front/cli/columns_flag.h"
#include "front/cli/rate.h"
#include "front/cli/simulate.h"

namespace joust::front {
namespace {

using Command = std::function<Result<>()>;

// Unlike CLI::Range, it refuses NaN.
template <typename T>
CLI::Validator Between(T low, T high) {
  const auto check = [=](const std::string& text) {
    const std::optional<T> value = ParseNumber<T>(text);
    if (value && low <= *value && *value <= high) return std::string();
    return fmt::format("'{}' is not valid. Give a {}number from {} to {}.", Excerpt(text),
                       std::integral<T> ? "whole " : "", low, high);
  };
  return {check, ""};
}

// Turns a name into the enumerator's number.
template <typename Enum, size_t kCount>
CLI::Validator OneOf(const Names<Enum, kCount>& names) {
  const auto convert = [names](std::string& text) {
    const std::optional<Enum> value = names.Find(text);
    if (!value) return fmt::format("There is no '{}'. Choose {}.", Excerpt(text), names.Choices());
    text = fmt::format("{:d}", std::to_underlying(*value));
    return std::string();
  };
  return {convert, ""};
}

template <typename T>
CLI::Option* AddNumber(CLI::App& command, const char* name, T& value, std::type_identity_t<T> low,
                       std::type_identity_t<T> high, const char* help) {
  return command.add_option(name, value, help)->check(Between(low, high))->capture_default_str();
}

Command AddRateFlags(CLI::App& command) {
  const auto flags = std::make_shared<RateOptions>();
  const auto fixed = std::make_shared<arena::Anchor>();
  command
      .add_option("VOTES", flags->votes, "CSV, TSV, JSON or JSON Lines: model_a, model_b, winner")
      ->required();
  AddColumnsFlag(command, flags->columns);
  CLI::Option* anchor =
      command.add_option("--anchor", fixed->id, "Measure every rating from this model's");
  AddNumber(command, "--anchor-rating", fixed->rating, -1e6, 1e6, "The anchor's rating")
      ->needs(anchor);
  CLI::Option* judged = command.add_option("--judged", flags->judged,
                                           "A file of a judge's verdicts, to use as a prior");
  AddColumnsFlag(command, flags->judged_columns, "--judged-columns")->needs(judged);
  command
      .add_option("--cluster", flags->clusters,
                  "Widen the intervals for votes that share this column's value. Up to twice")
      ->type_name("COLUMN")
      ->allow_extra_args(false);
  command.add_flag("--screen", flags->screen,
                   "Leave out voters who seem to cheat, known by the column judge");
  command.add_flag("--json", flags->json, "Print JSON");
  return [flags, fixed, anchor] {
    if (!anchor->empty()) flags->anchor = *fixed;
    return RateFile(*flags);
  };
}

void AddScenarioFlags(CLI::App& command, SimulateOptions& options) {
  arena::Foreknowledge& known = options.known;
  command.add_option("--judge", known.judge, "selection: a judge's correlation with people")
      ->check(Between(-1.0, 1.0));
  command.add_flag("--judge-misses-best", known.judge_misses_best, "It ranks the best model last")
      ->needs("--judge");
  command.add_option("--grid", known.grid, "selection: each factor's levels, such as 4x3x4")
      ->delimiter('x')
      ->check(Between(2, 100))
      ->excludes("--models");
  AddNumber(command, "--interactions", known.interactions, 0, 1000,
            "The part of the spread that the factors do not explain")
      ->needs("--grid");
  AddNumber(command, "--loaded", options.simulation.loaded, 2, 1000,
            "selection: how many fit in memory at once")
      ->default_str("all");
  AddNumber(command, "--drift", options.simulation.drift, 0, 1000,
            "selection: how far tastes move during a run, in points");
  command.add_option("--ring", options.rings, "ring: how many accounts it has")
      ->delimiter(',')
      ->check(Between(1, 100'000))
      ->default_str(fmt::to_string(fmt::join(options.rings, ",")));
  arena::Electorate& voters = options.simulation.electorate;
  AddNumber(command, "--ring-share", options.ring_share, 0.001, 0.5, "Its share of the votes");
  AddNumber(command, "--voters", voters.regulars, 0, 1'000'000,
            "Voters, of whom the k-th votes in proportion to 1/k. With 0, each votes once");
  AddNumber(command, "--taste", voters.taste, 0, 1000,
            "Standard deviation of a voter's own liking for a model");
  AddNumber(command, "--one-time", voters.one_time_share, 0, 0.5,
            "Share of the votes that come from further accounts, which vote once");
  AddNumber(command, "--skips", voters.skip_rate, 0, 0.9, "Share of battles that voters skip");
}

Command AddSimulateFlags(CLI::App& command) {
  const auto options = std::make_shared<SimulateOptions>();
  arena::Simulation& simulation = options->simulation;
  arena::RetirementPolicy& policy = simulation.retirement;
  simulation.threads = UsableProcessors();

  command.add_option("--scenario", options->scenario, kScenarioNames.Choices())
      ->transform(OneOf(kScenarioNames))
      ->default_str(std::string(kScenarioNames[options->scenario]))
      ->type_name("NAME");
  command.add_option("--pairing", options->pairings, "adaptive or uniform; ranking compares them")
      ->delimiter(',')
      ->transform(OneOf(arena::kPairingNames))
      ->type_name("NAME");
  AddNumber(command, "--models", simulation.models, 2, 1000, "How many compete");
  AddNumber(command, "--spread", simulation.spread, 0, 1000,
            "Standard deviation of the true ratings");
  AddNumber(command, "--ties", simulation.electorate.ties, 0, 0.9, "Share of ties between equals");
  command.add_option("--votes", options->votes, "Votes in a run [70000 for ranking, else 10000]")
      ->check(Between(1, 1'000'000'000));
  command
      .add_option(
          "--gap", options->gaps,
          "How many points the reported model is below the retirement cut, or above the champion")
      ->delimiter(',')
      ->check(Between(-1000.0, 1000.0))
      ->default_str(fmt::to_string(fmt::join(options->gaps, ",")));
  AddNumber(command, "--keep", policy.keep, 1, 999,
            "How many of the best models are never retired");
  AddNumber(command, "--cap", policy.battle_cap, 1, 1'000'000,
            "Battles after which a model below the cut is retired");
  AddNumber(command, "--alpha", policy.alpha, 1e-9, 0.5, "Chance of a wrong retirement");
  AddScenarioFlags(command, *options);
  AddNumber(command, "--refit", simulation.refit, 1, 1'000'000, "Votes from one fit to the next");
  AddNumber(command, "--runs", simulation.runs, 1, 1'000'000, "The number of runs");
  AddNumber(command, "--seed", simulation.seed, 0, UINT64_MAX, "The random seed");
  AddNumber(command, "--threads", simulation.threads, 1, 1024,
            "The number of threads, which does not change the result");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return Simulate(*options); };
}

}  // namespace

void AddRatingCommands(CLI::App& app, Command& chosen) {
  const auto add = [&](const char* name, const char* help, Command (*add_flags)(CLI::App&)) {
    CLI::App* subcommand = app.add_subcommand(name, help);
    subcommand->callback([&chosen, command = add_flags(*subcommand)] { chosen = command; });
  };
  add("rate", "Rate the models in a file of votes", AddRateFlags);
  add("simulate", "Try pairing, screening and decisions on simulated voters", AddSimulateFlags);
}

}  // namespace joust::front
