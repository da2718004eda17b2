// From a trial into the arena.

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "control/service/trials.h"
#include "control/trial/people.h"
#include "control/trial/standings.h"
#include "model/source_kind.h"
#include "wire/nullable.h"

namespace joust::control {
namespace {

Result<std::vector<std::string>> ChooseWinners(const Json& report, const Json& choice) {
  constexpr size_t kMostByDefault = 3;
  wire::Fields fields(choice);
  std::vector<std::string> names;
  size_t top = 0;
  fields.ReadField({.key = "contenders", .max_items = kMaxContenders}, names);
  fields.Read("top", top, 1, kMaxContenders);
  fields.RejectUnread();
  if (top > 0 && !names.empty()) fields.Fault("top", "cannot go with named contenders. Give one.");
  JOUST_TRY(fields.Check());
  if (!names.empty()) return names;
  if (StringOr(report, "state") == kTrialStateNames[TrialState::kRunning]) {
    return Fail(Code::kConflict, "The trial is still running. Wait for it, or name a contender.");
  }
  for (const Json& name : report["ranking"]) {
    const bool may_be_best =
        BoolOr(Member(report["contenders"], name.get<std::string>()), "may_be_best");
    if (top > 0 ? names.size() < top : may_be_best && names.size() < kMostByDefault) {
      names.push_back(name);
    }
  }
  if (names.empty()) return Fail(Code::kConflict, "No contender has replies, so none has won.");
  return names;
}

// What the arena starts from, by contender: the judge's ratings, or the estimates once people have
// voted. Either way the arena's own votes decide how far that is trusted.
Result<std::map<std::string, arena::Prior>> PriorsFrom(TrialTextStore& texts, const Trial& trial,
                                                       const Json& report, Enforcement screening) {
  const TrialPlan& plan = trial.plan;
  std::vector<size_t> entrants;
  for (size_t each = 0; each < plan.contenders.size(); ++each) {
    const Json& figures = Member(report["contenders"], plan.contenders[each].name);
    if (!Member(figures, "rank").is_null()) entrants.push_back(each);
  }
  std::vector<TrialBattle> battles = JOUST_TRY(texts.Battles(trial.id));
  ScreenBattles(plan, battles, screening);
  const Opinion judge(plan.contenders.size(), OutcomesOf(JOUST_TRY(texts.Verdicts(trial.id))),
                      entrants);
  TrialEstimate estimate(plan, entrants, judge, LogOf(plan, battles));
  if (!estimate.plain.ratings().empty()) {
    const std::vector<Estimate> ratings = estimate.estimates.OnScaleOf({});
    arena::PutScores(std::vector<std::optional<Estimate>>(ratings.begin(), ratings.end()), trial.id,
                     estimate.candidates);
  }
  std::map<std::string, arena::Prior> priors;
  for (auto& [name, prior] : estimate.candidates) {
    if (!prior.contest.empty()) prior.contest = trial.id;
    priors[name] = prior;
  }
  return priors;
}

// A submission may have become private or public since the trial began.
Result<model::Settings> PresentSettings(Store& store, const Contender& contender) {
  model::Settings settings = contender.settings;
  if (!contender.submission_id.empty()) {
    settings.audience = JOUST_TRY(store.GetSubmission(contender.submission_id)).settings.audience;
  }
  return settings;
}

// For the contenders that were entered, and for those that were submissions all along.
Result<> SavePriors(Store& store, const Trial& trial, const Json& entered,
                    const std::map<std::string, arena::Prior>& priors) {
  for (const Contender& contender : trial.plan.contenders) {
    std::string id;
    const model::Settings settings = JOUST_TRY(PresentSettings(store, contender));
    if (!contender.submission_id.empty() &&
        JOUST_TRY(store.GetSubmission(contender.submission_id)).settings == settings) {
      id = contender.submission_id;
    }
    for (const Json& each : entered) {
      if (StringOr(each, "contender") == contender.name) id = StringOr(each, "submission_id");
    }
    const auto prior = priors.find(contender.name);
    if (id.empty() || prior == priors.end()) continue;
    JOUST_TRY(store.battles().SavePrior(id, prior->second));
  }
  return {};
}

}  // namespace

Result<Json> Trials::Promote(const Principal& caller, const std::string& id, const Json& choice) {
  const Trial trial = JOUST_TRY(Get(caller, id));
  const Json report = JOUST_TRY(Report(caller, id));
  std::vector<const Contender*> winners;
  for (const std::string& name : JOUST_TRY(ChooseWinners(report, choice))) {
    const auto found = std::ranges::find(trial.plan.contenders, name, &Contender::name);
    if (found == trial.plan.contenders.end()) {
      return Fail(Code::kInvalid,
                  "The trial has no contender '{}'. `joust trial show {}` lists them.",
                  Excerpt(name), id);
    }
    winners.push_back(&*found);
  }
  const auto priors = JOUST_TRY(PriorsFrom(store_.trial_texts(), trial, report, screening_));
  Json entered = Json::array();
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    for (const Contender* each : winners) entered.push_back(JOUST_TRY(Enter(caller, trial, *each)));
    return SavePriors(store_, trial, entered, priors);
  }));
  changed_();
  return Json{{"submissions", std::move(entered)}};
}

// {contender, submission_id, note}
Result<Json> Trials::Enter(const Principal& caller, const Trial& trial,
                           const Contender& contender) {
  const auto result = [&](const std::string& id, std::string_view note) {
    return Json{{"contender", contender.name}, {"submission_id", wire::OrNull(id)}, {"note", note}};
  };
  if (!contender.has_model())
    return result("", "Its replies came from a file, so it has no model.");

  const model::Settings present = JOUST_TRY(PresentSettings(store_, contender));
  wire::SubmitRequest request{.settings = present, .has_reward_formatter = true};
  model::Settings& settings = request.settings;
  const std::vector<TrialPart> parts = JOUST_TRY(store_.trials().Parts(trial.id));
  // The arena gets the weights that won, even if the repo has moved on.
  const model::ModelFacts& tried = parts[contender.part].model.findings.model;
  if (model::KindOfSource(settings.model_repo) == model::SourceKind::kHub &&
      !tried.commit.empty()) {
    settings.model_repo = model::PinnedSource(tried);
  }
  settings.model_name = Head(contender.name, static_cast<size_t>(model::kModelNameField.max));
  for (const Submission& each : JOUST_TRY(
           store_.ListSubmissions({Status::kPending, Status::kDeployed, Status::kProtected}))) {
    const bool is_itself = each.id == contender.submission_id && each.settings == present;
    const bool was_entered = each.developer == caller.name && each.created >= trial.created &&
                             each.settings.model_repo == settings.model_repo &&
                             each.settings.model_name == settings.model_name;
    if (is_itself || was_entered) return result(each.id, "It is in the arena already.");
  }
  if (contender.needs_secret && (settings.is_hosted() || tried.restricted)) {
    return result("", "The trial has erased its key or token. Enter it with `joust submit`.");
  }
  return result(JOUST_TRY(submissions_.Submit(caller, request)), "It is submitted.");
}

}  // namespace joust::control
