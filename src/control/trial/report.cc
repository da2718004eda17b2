#include "control/trial/report.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "arena/outlook.h"
#include "control/trial/conclusion.h"
#include "control/trial/people.h"
#include "control/trial/rules.h"
#include "wire/nullable.h"
#include "wire/settings.h"

namespace joust::control {
namespace {

constexpr size_t kSampleConversations = 5;
constexpr size_t kMessagesInSample = 4;
constexpr size_t kMostTags = 20;

// What one pass over the texts finds.
struct ReplySummary {
  std::vector<ContenderFigures> figures;
  std::vector<std::string> first_errors;           // Of each contender's failed replies.
  std::map<std::string, std::set<size_t>> tagged;  // The conversations that have each tag.
  Json samples = Json::array();
};

Result<ReplySummary> ReadAllReplies(const TrialRecord& record) {
  const TrialPlan& plan = record.trial.plan;
  ReplySummary summary{std::vector<ContenderFigures>(plan.contenders.size()),
                       std::vector<std::string>(plan.contenders.size())};
  for (size_t number = 0; number < plan.conversations; ++number) {
    const AnsweredConversation answered = JOUST_TRY(record.read(number));
    for (const std::string& tag : answered.tags) summary.tagged[tag].insert(number);
    if (number < kSampleConversations) {
      summary.samples.push_back(ShowSideBySide(plan, answered, kMessagesInSample));
    }
    for (const auto& [contender, messages] : answered.messages) {
      ContenderFigures& figures = summary.figures[contender];
      CheckReplies(answered, contender, std::bind_front(&ContenderFigures::Add, &figures));
      const TrialMessage& last = messages.back();
      if (last.error.empty() || last.turn % 2 == 1) continue;
      figures.AddFailure();
      if (summary.first_errors[contender].empty()) summary.first_errors[contender] = last.error;
    }
  }
  return summary;
}

// Sets `value_key` and `interval_key`, to null if there is no estimate.
void PutEstimate(Json& object, const std::string& value_key, const std::string& interval_key,
                 std::optional<Estimate> estimate, double origin = 0) {
  if (estimate) estimate->value += origin;
  object[value_key] = estimate ? Json(estimate->value) : Json();
  object[interval_key] = wire::OrNull(estimate.and_then(&Estimate::interval));
}

std::optional<double> WinRateOf(size_t contender, const Opinion& opinion) {
  const size_t count = opinion.strengths.comparisons(contender);
  if (count == 0) return std::nullopt;
  double won = 0;
  for (const arena::Outcome& outcome : opinion.outcomes) {
    if (outcome.a == contender) won += outcome.score;
    if (outcome.b == contender) won += 1 - outcome.score;
  }
  return won / static_cast<double>(count);
}

void PutOpinions(Json& json, size_t contender, const TrialPlan& plan, const Standings& standings) {
  const Opinion& judge = standings.judge;
  json["verdicts"] = judge.strengths.comparisons(contender);
  json["win_rate"] = wire::OrNull(WinRateOf(contender, judge));
  PutEstimate(json, "rating", "interval", judge.RatingOf(contender), arena::kMeanRating);
  json["votes"] = standings.people.strengths.comparisons(contender);
  PutEstimate(json, "people_rating", "people_interval", standings.people.RatingOf(contender),
              arena::kMeanRating);

  json["win_rate_vs_baseline"] = json["win_rate_vs_baseline_low"] = nullptr;
  if (!plan.baseline || !judge.RatingOf(*plan.baseline) || !judge.RatingOf(contender)) return;
  const Estimate lead = judge.strengths.Lead(contender, *plan.baseline);
  json["win_rate_vs_baseline"] = arena::WinChance(lead.value);
  json["win_rate_vs_baseline_low"] =
      arena::WinChance(judge.LeadOverBaseline(contender, *plan.baseline).low);
}

// Sets `outlook`, and the figures of the estimate for each entrant.
void PutEstimates(Json& report, const Standings& standings) {
  report["outlook"] = nullptr;
  for (Json& json : report["contenders"]) {
    json["estimate"] = json["estimate_interval"] = json["p_best"] = nullptr;
  }
  if (standings.basis == Basis::kChecks) return;
  // In the order of the ranking, which settles who leads among equal estimates.
  std::vector<size_t> places;
  places.reserve(standings.ranked.size());
  for (const size_t each : standings.ranked) places.push_back(standings.estimate.PlaceOf(each));
  const arena::Estimates& estimates = standings.estimate.estimates;
  const arena::Belief belief = estimates.belief().Among(places);
  const arena::Outlook outlook = arena::OutlookOf(belief);
  const std::vector<Estimate> ratings = estimates.OnScaleOf({});
  const auto names = report["ranking"].get<std::vector<std::string>>();
  for (const auto& [name, place, p_best] : std::views::zip(names, places, outlook.p_best)) {
    PutEstimate(report["contenders"][name], "estimate", "estimate_interval", ratings[place]);
    report["contenders"][name]["p_best"] = p_best;
  }
  report["outlook"] = arena::DescribeOutlook(belief, outlook, names);
}

// {model, commit}, once the model has been looked at.
Json PinOf(const model::ModelFacts& facts) {
  if (facts.repo.empty()) return {};
  return {{"model", facts.repo}, {"commit", wire::OrNull(facts.commit)}};
}

void PutSource(Json& json, const Contender& contender, std::span<const TrialPart> parts) {
  json["levels"] = contender.levels;
  json["submission_id"] = wire::OrNull(contender.submission_id);
  if (!contender.has_model()) {
    json["settings"] = {{"model_name", contender.name}, {"replies", contender.replies_file}};
    json["commit"] = json["reward_model"] = nullptr;
    return;
  }
  json["settings"] = wire::ToJson(contender.settings);
  if (!contender.format.empty()) json["settings"]["formatter"] = contender.format;
  const Findings& findings = parts[contender.part].model.findings;
  json["commit"] = wire::OrNull(findings.model.commit);
  json["reward_model"] = wire::OrNull(findings.reward.repo);
}

Json JudgeOf(const TrialRecord& record, const Opinion& opinion) {
  const TrialPart* part = FindPart(record.parts, PartRole::kJudge);
  if (part == nullptr) return {};
  const TrialPlan& plan = record.trial.plan;
  Json json{{"model", nullptr}, {"commit", nullptr}};
  if (const Json pin = PinOf(part->model.findings.model); !pin.is_null()) json = pin;
  if (plan.judge.kind == model::JudgeKind::kTrained) json["head"] = plan.judge.source;
  json["kind"] = model::kJudgeKindNames[plan.judge.kind];
  json["rubric"] = wire::OrNull(plan.rubric);
  json["prompt_version"] = wire::kJudgingVersion;
  json["verdicts"] = record.verdicts.size();
  json["reused_verdicts"] = std::ranges::count_if(record.verdicts, &TrialVerdict::reused);
  json["max_verdicts"] = plan.max_verdicts;
  json["error"] = wire::OrNull(part->failure);
  PutEstimate(
      json, "length_effect", "length_interval",
      opinion.empty() ? std::nullopt : std::optional(opinion.strengths.WorthOfTwiceTheLength()));
  return json;
}

// The ranked contenders of the grid that have a counterpart at each of the factor's levels. Without
// that, a level would get the credit for a failure at another.
std::vector<size_t> BalancedGrid(const Factor& factor, const TrialPlan& plan,
                                 const Standings& standings) {
  std::map<std::map<std::string, std::string>, std::vector<size_t>> counterparts;
  std::set<std::string> levels;
  for (const size_t each : standings.ranked) {
    std::map<std::string, std::string> others = plan.contenders[each].levels;
    const auto own = others.extract(factor.path);
    if (!own) continue;
    levels.insert(own.mapped());
    counterparts[others].push_back(each);
  }
  std::vector<size_t> grid;
  for (const std::vector<size_t>& group : std::views::values(counterparts)) {
    if (group.size() == levels.size()) grid.append_range(group);
  }
  return grid;
}

// A level's effect is the mean rating of the contenders that have it, less that of the whole grid.
Json LevelsOf(const Factor& factor, const TrialPlan& plan, const Standings& standings,
              std::span<const ContenderFigures> figures) {
  const std::vector<size_t> grid = BalancedGrid(factor, plan, standings);
  Json levels = Json::array();
  for (const std::string& level : factor.levels) {
    std::vector<size_t> members;
    double flawed = 0;
    for (const size_t each : grid) {
      if (plan.contenders[each].levels.at(factor.path) != level) continue;
      members.push_back(each);
      flawed += figures[each].flawed_rate();
    }
    Json& json = levels.emplace_back(Json{{"level", level}, {"contenders", members.size()}});
    json["flawed_rate"] =
        members.empty() ? Json() : Json(flawed / static_cast<double>(members.size()));
    std::optional<Estimate> effect;
    if (!members.empty() && standings.basis != Basis::kChecks) {
      effect = standings.deciding().strengths.Lead(members, grid);
    }
    PutEstimate(json, "effect", "interval", effect);
  }
  return levels;
}

// The same fit, on the conversations that have a tag alone.
Json TagsOf(const ReplySummary& summary, const TrialPlan& plan, const Standings& standings) {
  std::vector tags(std::from_range, std::views::keys(summary.tagged));
  std::ranges::stable_sort(tags, std::greater(),
                           [&](const std::string& tag) { return summary.tagged.at(tag).size(); });
  Json json = Json::object();
  for (const std::string& tag : tags | std::views::take(kMostTags)) {
    const std::set<size_t>& conversations = summary.tagged.at(tag);
    std::vector<arena::Outcome> outcomes = standings.deciding().outcomes;
    std::erase_if(outcomes,
                  [&](const auto& each) { return !conversations.contains(each.conversation); });
    const Opinion opinion(plan.contenders.size(), std::move(outcomes), standings.ranked);
    Json ratings = Json::object();
    for (const size_t each : opinion.ranked) {
      PutEstimate(ratings[plan.contenders[each].name], "rating", "interval", opinion.RatingOf(each),
                  arena::kMeanRating);
    }
    json[tag] = {{"conversations", conversations.size()},
                 {"comparisons", opinion.outcomes.size()},
                 {"leader", nullptr},
                 {"beats_best", false},
                 {"contenders", std::move(ratings)}};
    if (opinion.empty()) continue;
    json[tag]["leader"] = plan.contenders[opinion.ranked.front()].name;
    json[tag]["beats_best"] =
        opinion.IsClearlyAhead(opinion.ranked.front(), standings.ranked.front());
  }
  return json;
}

// A fine-tune keeps its base's architecture and its number of parameters, and seldom says more.
bool SharesBase(const model::ModelFacts& a, const model::ModelFacts& b) {
  if (a.repo.empty() || b.repo.empty()) return false;
  return a.repo == b.repo ||
         (a.parameters > 0 && a.parameters == b.parameters && a.architecture == b.architecture);
}

void WarnOfJudge(const TrialRecord& record, std::vector<std::string>& warnings) {
  const TrialPart* part = FindPart(record.parts, PartRole::kJudge);
  if (part == nullptr) return;
  const model::ModelFacts& judge = part->model.findings.model;
  std::vector<std::string_view> relatives;
  std::vector<std::string_view> picked;
  for (const Contender& contender : record.trial.plan.contenders) {
    if (!contender.has_model()) continue;
    const Findings& own = record.parts[contender.part].model.findings;
    if (SharesBase(judge, own.model)) relatives.push_back(contender.name);
    if (part->model.findings.weights.model == own.weights.reward && !own.weights.reward.empty()) {
      picked.push_back(contender.name);
    }
  }
  if (!relatives.empty()) {
    warnings.push_back(fmt::format(
        "The judge seems to share its base model with {}, such as {}. A model tends to favour "
        "replies like its own, so check the result with another judge or with votes.",
        Counted(relatives.size(), "contender"), relatives.front()));
  }
  if (!picked.empty()) {
    warnings.push_back(fmt::format(
        "The judge is also the reward model that picks the replies of {}, such as {}, so it "
        "favours them. Choose another judge.",
        Counted(picked.size(), "contender"), picked.front()));
  }
  const auto comparisons = record.verdicts | std::views::transform(&TrialVerdict::comparison);
  if (const size_t count = std::ranges::count_if(comparisons, &wire::Comparison::shortened)) {
    warnings.push_back(
        fmt::format("In {}, the judge read only a part of a long reply or system prompt.",
                    Counted(count, "verdict")));
  }
  if (const size_t count = std::ranges::count_if(comparisons, &wire::Comparison::unreadable)) {
    warnings.push_back(fmt::format(
        "In {}, the judge named neither reply in one order or both, which counts as a tie there.",
        Counted(count, "verdict")));
  }
}

std::vector<std::string> WarningsOf(const TrialRecord& record, const ReplySummary& summary) {
  std::vector<std::string> warnings = record.screened;
  for (const LogEntry& entry : record.log) {
    const bool is_new = !std::ranges::contains(warnings, entry.text);
    if (entry.level == Level::kWarning && is_new) warnings.push_back(entry.text);
  }
  WarnOfJudge(record, warnings);
  if (summary.tagged.size() > kMostTags) {
    warnings.push_back(fmt::format("Of {} tags, only the {} most common are reported.",
                                   summary.tagged.size(), kMostTags));
  }
  return warnings;
}

Json VotingOf(const TrialRecord& record) {
  const TrialPlan& plan = record.trial.plan;
  std::set<std::string_view> voters;
  Json notes = Json::array();
  size_t votes = 0;
  for (const TrialBattle& battle : record.battles) {
    if (!battle.verdict || battle.is_excluded()) continue;
    ++votes;
    voters.insert(battle.voter);
    if (battle.note.empty()) continue;
    notes.push_back({{"voter", battle.voter},
                     {"conversation", battle.conversation},
                     {"a", plan.contenders[battle.a].name},
                     {"b", plan.contenders[battle.b].name},
                     {"winner", arena::kVerdictNames[*battle.verdict]},
                     {"note", battle.note}});
  }
  return {{"votes", votes}, {"voters", voters.size()}, {"notes", std::move(notes)}};
}

// Why a contender is not ranked, or "".
std::string ErrorOf(const TrialRecord& record, const ReplySummary& summary, size_t contender) {
  std::string error = FailureOf(record.trial.plan.contenders[contender], record.parts);
  if (!error.empty() || summary.figures[contender].replies() > 0) return error;
  if (record.trial.state != TrialState::kFinished) return "";
  return "It has no replies. " + summary.first_errors[contender];
}

// Why the trial has not measured what it was asked to, or "".
std::string ErrorOfTrial(const TrialRecord& record) {
  for (const TrialPart& part : record.parts) {
    if (part.failure.empty()) continue;
    if (part.role == PartRole::kUser) return "Its simulated user failed. " + part.failure;
    if (part.role == PartRole::kJudge) return "Its judge failed. " + part.failure;
  }
  return "";
}

// A trial passes once it has finished without an error, and its best contender meets every rule.
void PutVerdict(Json& report, const TrialRecord& record) {
  report["error"] = wire::OrNull(ErrorOfTrial(record));
  const Json best = Member(report["contenders"], StringOr(report, "best"));
  const Json baseline = Member(report["contenders"], StringOr(report, "baseline"));
  bool passed =
      record.trial.state == TrialState::kFinished && !best.is_null() && report["error"].is_null();
  Json& rules = report["rules"] = Json::array();
  for (const std::string& rule : record.trial.plan.rules) {
    rules.push_back(ApplyRule(rule, best, baseline));
    passed = passed && BoolOr(rules.back(), "passed");
  }
  report["passed"] = passed;
}

Json PinOfPart(const TrialRecord& record, PartRole role) {
  const TrialPart* part = FindPart(record.parts, role);
  return part && part->failure.empty() ? PinOf(part->model.findings.model) : Json();
}

}  // namespace

Json SummaryOf(const Trial& trial) {
  return {{"trial_id", trial.id},
          {"name", trial.plan.name},
          {"owner", trial.owner},
          {"state", kTrialStateNames[trial.state]},
          {"created", FormatTime(trial.created)},
          {"ended", wire::OrNull(trial.ended)}};
}

Result<Json> ReportOn(const TrialRecord& record) {
  const TrialPlan& plan = record.trial.plan;
  ReplySummary summary = JOUST_TRY(ReadAllReplies(record));
  std::vector<size_t> entrants;
  for (size_t each = 0; each < plan.contenders.size(); ++each) {
    const bool has_replies = summary.figures[each].replies() > 0;
    if (has_replies && ErrorOf(record, summary, each).empty()) entrants.push_back(each);
  }
  const Standings standings(plan, summary.figures, entrants, record.verdicts,
                            LogOf(plan, record.battles));

  Json report = SummaryOf(record.trial);
  report["ranking"] = Json::array();
  report["examples"] = report["factors"] = Json::object();
  for (const auto& [each, contender] : std::views::zip(std::views::iota(0UZ), plan.contenders)) {
    Json& json = report["contenders"][contender.name] = summary.figures[each].ToJson();
    json["rank"] = json["may_be_best"] = nullptr;
    // A guard that failed has read only some of the replies.
    if (PinOfPart(record, PartRole::kGuard).is_null()) json["unsafe_rate"] = nullptr;
    json["error"] = wire::OrNull(ErrorOf(record, summary, each));
    PutSource(json, contender, record.parts);
    PutOpinions(json, each, plan, standings);
  }
  for (const size_t each : standings.ranked) {
    const std::string& name = plan.contenders[each].name;
    report["ranking"].push_back(name);
    report["contenders"][name]["rank"] = report["ranking"].size();
    report["contenders"][name]["may_be_best"] = standings.MayBeBest(each);
    report["examples"][name] =
        JOUST_TRY(ClearestVerdicts(plan, each, record.verdicts, record.read));
  }
  PutEstimates(report, standings);
  for (const Factor& factor : plan.factors) {
    report["factors"][factor.path] = LevelsOf(factor, plan, standings, summary.figures);
  }
  report.update({{"best", entrants.empty() ? Json() : report["ranking"].front()},
                 {"baseline", plan.baseline ? Json(plan.contenders[*plan.baseline].name) : Json()},
                 {"ranked_by", kBasisNames[standings.basis]},
                 {"conclusion", ConclusionOf(record.trial, standings, report["outlook"])},
                 {"conversations", plan.conversations},
                 {"turns", plan.turns},
                 {"seed", plan.seed},
                 {"judge", JudgeOf(record, standings.judge)},
                 {"guard", PinOfPart(record, PartRole::kGuard)},
                 {"user_model", PinOfPart(record, PartRole::kUser)},
                 {"people", VotingOf(record)},
                 {"tags", TagsOf(summary, plan, standings)},
                 {"warnings", WarningsOf(record, summary)},
                 {"samples", std::move(summary.samples)}});
  PutVerdict(report, record);
  return report;
}

}  // namespace joust::control
