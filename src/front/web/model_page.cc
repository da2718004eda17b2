#include <ranges>

#include "front/api/handler.h"
#include "front/web/chart.h"
#include "front/web/facts.h"
#include "front/web/timeline.h"
#include "front/web/visit.h"
#include "wire/envelope.h"
#include "wire/field_json.h"
#include "wire/nullable.h"

namespace joust::front::web {
namespace {

constexpr size_t kRepliesShown = 50;

Json TimelineView(const control::Submission& submission,
                  const std::set<control::Stage>& evaluations) {
  Json steps = Json::array();
  for (const auto& [stage, state, time] : TimelineOf(submission, evaluations)) {
    steps.push_back({{"title", TitleOf(stage)},
                     {"state", kStepStateNames[state]},
                     {"time", time ? Json(time->count()) : Json()}});
  }
  return steps;
}

Chart LatencyChart(const control::LatencyProfile& profile) {
  Chart chart{
      .x_title = "Clients at once", .y_title = "Seconds", .x_is_count = true, .y_from_zero = true};
  for (const control::LatencyLevel& level : profile.levels) {
    const auto clients = static_cast<double>(level.clients);
    chart.line.push_back({clients, level.mean.count()});
    chart.dashed.push_back({clients, level.p90.count()});
    chart.dots.push_back(
        {chart.line.back(),
         fmt::format("{} at once: mean {:.2f} s, p90 {:.2f} s, {:.2f} replies/s", level.clients,
                     level.mean.count(), level.p90.count(), level.throughput)});
  }
  return chart;
}

Chart HistoryChart(std::span<const control::RatingPoint> history) {
  Chart chart{.x_title = "Votes", .y_title = "Rating", .x_is_count = true};
  for (const control::RatingPoint& point : history) {
    const auto votes = static_cast<double>(point.battles);
    const arena::Rating rating{point.rating, point.se};
    chart.line.push_back({votes, point.rating});
    chart.band.push_back({votes, rating.high()});
    chart.band.insert(chart.band.begin(), {votes, rating.low()});
  }
  if (history.empty()) return chart;
  const Point now = chart.line.back();
  chart.dots.push_back({now, fmt::format("{:.0f} after {} votes", now.y, now.x)});
  return chart;
}

// Gives each rival of a Diagnosis its bar.
void AddVoteBars(const std::string& id, Json& rivals) {
  for (Json& rival : rivals) {
    rival["votes"] =
        VotesView({id, rival["submission_id"], rival["wins"], rival["losses"], rival["draws"]});
  }
}

Json OfferedActions(const control::Submission& submission,
                    const control::EvaluationOptions& evaluation) {
  Json actions = Json::array();
  const auto offer = [&](bool fits, control::Action action, const char* label,
                         const char* question = "") {
    if (!fits) return;
    actions.push_back(
        {{"name", control::kActionNames[action]}, {"label", label}, {"question", question}});
  };
  const control::Status status = submission.status;
  const bool evaluating = control::IsEvaluation(submission.stage);
  const bool idle = control::IsServing(status) && !evaluating;
  const bool unfinished = evaluation.NextStage(submission) != control::Stage::kDone;
  const bool evaluates =
      evaluation.NextStage({.settings = submission.settings}) != control::Stage::kDone;
  offer(evaluating, control::Action::kCancel, "Stop evaluating");
  offer(idle && unfinished, control::Action::kEvaluate, "Evaluate");
  offer(idle && !unfinished && evaluates, control::Action::kReevaluate, "Evaluate again",
        "Its safety score and latency profile will be measured again. Continue?");
  offer(status == control::Status::kPending || status == control::Status::kDeployed,
        control::Action::kDeactivate, "Deactivate");
  offer(status == control::Status::kInactive, control::Action::kRedeploy, "Redeploy");
  offer(status == control::Status::kInactive, control::Action::kTeardown, "Tear down",
        "Its files will be removed, and it can never be redeployed. Continue?");
  if (control::CanBeDeleted(submission)) {
    actions.push_back({{"name", "delete"},
                       {"label", "Delete"},
                       {"question", "Its record and its log will be removed. Continue?"}});
  }
  return actions;
}

std::string LastMessage(const model::Conversation& conversation) {
  return conversation.history.empty() ? "" : conversation.history.back().text;
}

Result<Json> OwnerView(const Visit& visit, const control::Submission& submission) {
  control::Submissions& submissions = visit.services.submissions;
  const control::Principal owner = JOUST_TRY(visit.Account());
  Json log = Json::array();
  for (const auto& [time, level, text] : JOUST_TRY(submissions.ReadLog(owner, submission.id))) {
    log.push_back({{"time", FormatTime(time)},
                   {"clock", FormatTime(time).substr(11, 8)},
                   {"level", kLevelNames[level]},
                   {"text", text}});
  }
  Json feedback = Json::array();
  const control::Reviews reviews =
      JOUST_TRY(submissions.ReadReviews(owner, submission.id, kRepliesShown));
  for (const control::Reply& reply : reviews.replies) {
    Json item{{"time", FormatTime(reply.created)},
              {"thumbs_up", wire::OrNull(reply.feedback.thumbs_up)},
              {"has_texts", reply.has_texts},
              {"words", nullptr}};
    if (reply.has_texts && reply.feedback.is_public.value_or(true)) {
      item["words"] = {{"message", LastMessage(reply.conversation)},
                       {"reply", reply.text},
                       {"comment", wire::OrNull(reply.feedback.text)}};
    }
    feedback.push_back(std::move(item));
  }
  Json flagged = Json::array();
  const std::vector<control::FlaggedReply> all_flagged =
      JOUST_TRY(submissions.ReadFlagged(owner, submission.id));
  for (const control::FlaggedReply& each : all_flagged | std::views::take(kRepliesShown)) {
    flagged.push_back({{"message", LastMessage(each.conversation)},
                       {"reply", each.reply},
                       {"unsafe", each.unsafe},
                       {"label", each.label}});
  }
  return Json{{"actions", OfferedActions(submission, visit.services.submissions.evaluation())},
              {"log", std::move(log)},
              {"feedback", std::move(feedback)},
              {"flagged", std::move(flagged)}};
}

Page ModelPage(const Visit& visit, const std::optional<Error>& problem) {
  Services& services = visit.services;
  const control::Submission submission =
      JOUST_TRY(services.submissions.GetVisible(visit.viewer, visit.parameter()));
  const control::Standing standing = JOUST_TRY(services.Standings({submission})).front();
  const Json record = control::RecordOf(standing, services.records);
  const std::vector<control::RatingPoint> history =
      JOUST_TRY(services.leaderboard.HistoryOf(submission.id));
  Json evidence = JOUST_TRY(services.diagnosis.Of(visit.viewer, standing));
  AddVoteBars(submission.id, evidence["rivals"]);
  Json characters = visit.viewer ? JOUST_TRY(visit.Characters()) : Json();
  Json owner =
      visit.Manages(submission.developer) ? JOUST_TRY(OwnerView(visit, submission)) : Json();
  return visit.Render(
      "model.html",
      {{"record", record},
       {"serving", control::IsServing(submission.status)},
       {"working", submission.stage != control::Stage::kDone},
       {"progress", submission.progress ? wire::ToJson(*submission.progress) : Json()},
       {"timeline", TimelineView(submission, visit.services.submissions.evaluation().stages)},
       {"facts", FactsOf({&record, 1})},
       {"latency", LayOut(LatencyChart(submission.findings.shown_latency()))},
       {"history", LayOut(HistoryChart(history))},
       {"evidence", std::move(evidence)},
       {"is_private", submission.settings.audience.is_private},
       {"owner", std::move(owner)},
       {"characters", std::move(characters)}},
      problem);
}

Page ShowModel(const Visit& visit) { return ModelPage(visit, {}); }

Page TakeAction(control::Action action, const Visit& visit) {
  const Result<control::Status> done =
      visit.services.submissions.Act(JOUST_TRY(visit.Account()), visit.parameter(), action);
  return done ? Redirect("/models/" + visit.parameter()) : ModelPage(visit, done.error());
}

Page TakeDeletion(const Visit& visit) {
  const Result<> done =
      visit.services.submissions.Delete(JOUST_TRY(visit.Account()), visit.parameter());
  return done ? Redirect("/") : ModelPage(visit, done.error());
}

Page TakeChat(const Visit& visit) {
  const control::Principal caller = JOUST_TRY(visit.Account());
  ChatBody body = JOUST_TRY(ReadChat(visit.request, ChatKind::kInConsole, CallerOf(caller)));
  body.chat.user_id = control::kUserInConsole;
  const control::Chats::Turn turn =
      JOUST_TRY(visit.services.chats.With(caller, visit.parameter(), body.chat));
  return wire::JsonResponse(WithWarnings(body.warnings, wire::ToJson(turn.answer.prediction)));
}

}  // namespace

std::vector<ConsoleRoute> ModelPageRoutes() {
  using enum ConsoleRoute::Kind;
  std::vector<ConsoleRoute> routes{{kView, "/models/{}", ShowModel},
                                   {kCall, "/models/{}/chat", TakeChat},
                                   {kForm, "/models/{}/delete", TakeDeletion}};
  for (size_t i = 0; i < control::kActionNames.names.size(); ++i) {
    const auto action = static_cast<control::Action>(i);
    routes.push_back({kForm, fmt::format("/models/{{}}/{}", control::kActionNames[action]),
                      std::bind_front(TakeAction, action)});
  }
  return routes;
}

}  // namespace joust::front::web
