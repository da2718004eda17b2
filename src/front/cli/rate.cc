#include "front/cli/rate.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "arena/estimates.h"
#include "arena/outlook.h"
#include "base/log.h"
#include "base/text.h"
#include "front/cli/rate_input.h"
#include "front/cli/terminal.h"

namespace joust::front {
namespace {

// One model's figures. It has a rating unless only the judge knows it.
struct RatedModel {
  std::string name;
  std::optional<arena::Rating> rating;
  std::optional<Estimate> estimate;
  double p_best = 0;
};

struct RatedFile {
  std::vector<RatedModel> models;  // Best first.
  std::string summary;             // With a judge.
};

RatedFile RateByVotes(const arena::RatingSnapshot& snapshot) {
  std::vector<std::pair<std::string, arena::Rating>> ranked(std::from_range, snapshot.ratings());
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) {
    return std::pair(entry.second.group, -entry.second.rating);
  });
  RatedFile file;
  for (const auto& [name, rating] : ranked) file.models.push_back({name, rating});
  return file;
}

// A name that is spelled in two ways would quietly lose its prior.
Result<> CheckOverlap(std::span<const arena::Candidate> candidates,
                      const arena::RatingSnapshot& snapshot, const RateOptions& options) {
  std::vector<std::string> unjudged;
  std::vector<std::string> unvoted;
  for (const auto& [id, prior] : candidates) {
    if (prior.contest.empty()) unjudged.push_back(id);
    if (!snapshot.Find(id)) unvoted.push_back(id);
  }
  if (!unvoted.empty() && unjudged.size() + unvoted.size() == candidates.size()) {
    return Fail(Code::kInvalid,
                "No model is in both files: {} has '{}', and {} has '{}'. Spell them alike.",
                options.votes.string(), Excerpt(unjudged.front()), options.judged.string(),
                Excerpt(unvoted.front()));
  }
  const auto warn = [](const std::vector<std::string>& models, const Path& lacking) {
    if (models.empty()) return;
    Log(Level::kWarning, fmt::format("{} has nothing on {} of the models, such as '{}'.",
                                     lacking.string(), models.size(), Excerpt(models.front())));
  };
  warn(unjudged, options.judged);
  warn(unvoted, options.votes);
  return {};
}

Result<RatedFile> RateWithJudge(const FittedVotes& fit, const RateOptions& options) {
  const std::vector<arena::Candidate> candidates =
      arena::JudgedCandidates(fit.tallies, JOUST_TRY(ReadVerdicts(options, fit.tallies)));
  JOUST_TRY(CheckOverlap(candidates, fit.snapshot, options));
  const arena::Estimates estimates(candidates, fit.tallies, fit.snapshot);
  const arena::Outlook outlook = arena::OutlookOf(estimates.belief());
  const std::vector<Estimate> scaled = estimates.OnScaleOf(fit.snapshot);
  std::vector order(std::from_range, std::views::iota(0UZ, scaled.size()));
  std::ranges::stable_sort(order, {}, [&](size_t i) { return -scaled[i].value; });
  RatedFile file{.summary =
                     StringOr(arena::DescribeOutlook(estimates.belief(), outlook, estimates.ids()),
                              "summary")};
  for (const size_t i : order) {
    const arena::Rating* rating = fit.snapshot.Find(candidates[i].id);
    file.models.push_back({candidates[i].id, rating ? std::optional(*rating) : std::nullopt,
                           scaled[i], outlook.p_best[i]});
  }
  return file;
}

Json ToJson(const RatedModel& model) {
  const arena::Rating rating = model.rating.value_or(arena::Rating{.provisional = true});
  const auto if_rated = [&](const Json& value) { return model.rating ? value : Json(); };
  Json json{{"rating", if_rated(rating.rating)},
            {"se", if_rated(rating.se)},
            {"interval", if_rated({rating.low(), rating.high()})},
            {"rank_range", if_rated({rating.best_rank, rating.worst_rank})},
            {"battles", rating.battles},
            {"wins", rating.wins},
            {"provisional", rating.provisional},
            {"group", if_rated(rating.group)},
            {"anchored", rating.anchored}};
  if (model.estimate) {
    json.update({{"estimate", model.estimate->value},
                 {"estimate_se", std::sqrt(model.estimate->variance)},
                 {"p_best", model.p_best}});
  }
  return json;
}

std::string RankRange(const arena::Rating& rating) {
  if (rating.best_rank == rating.worst_rank) return std::to_string(rating.best_rank);
  return fmt::format("{} to {}", rating.best_rank, rating.worst_rank);
}

std::vector<std::string> CellsOf(const RatedModel& model) {
  std::vector<std::string> cells{model.name};
  if (model.estimate) {
    cells.push_back(fmt::format("{:.1f} ± {:.1f}", model.estimate->value,
                                arena::kNormalCritical * std::sqrt(model.estimate->variance)));
    cells.push_back(fmt::format("{:.1f}%", 100 * model.p_best));
  }
  if (!model.rating) {
    cells.insert(cells.end(), {"-", "-", "0"});
    return cells;
  }
  const arena::Rating& rating = *model.rating;
  cells.insert(
      cells.end(),
      {fmt::format("{:.1f}", rating.rating),
       fmt::format("{:.1f} to {:.1f}", rating.low(), rating.high()), std::to_string(rating.battles),
       RankRange(rating), rating.provisional ? "provisional" : "",
       rating.group > 0 ? fmt::format("separate group {}", rating.group) : ""});
  return cells;
}

void PrintRanked(const RatedFile& file) {
  std::vector<std::vector<std::string>> rows{
      {"Model", "Rating", "95% interval", "Battles", "Rank"}};
  if (!file.summary.empty()) rows[0].insert(rows[0].begin() + 1, {"Estimate", "Chance of best"});
  for (const RatedModel& model : file.models) rows.push_back(CellsOf(model));
  PrintTable(rows);
  if (!file.summary.empty()) PrintLine(file.summary);
}

}  // namespace

Result<> RateFile(const RateOptions& options) {
  const FittedVotes fit = JOUST_TRY(FitVotes(options));
  const RatedFile file =
      options.judged.empty() ? RateByVotes(fit.snapshot) : JOUST_TRY(RateWithJudge(fit, options));
  if (!options.json) {
    PrintRanked(file);
    return {};
  }
  Json all;
  for (const RatedModel& model : file.models) all[model.name] = ToJson(model);
  PrintJson(all);
  return {};
}

}  // namespace joust::front
