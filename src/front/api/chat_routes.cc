#include "control/experiment/feedback_json.h"
#include "front/api/handler.h"

namespace joust::front {
namespace {

constexpr size_t kFeedbackShown = 1000;

Json AnswerOf(const control::Chats::Turn& turn) {
  Json answer = wire::ToJson(turn.answer.prediction);
  answer.erase("yielded_seconds");
  answer["model_name"] = control::DisplayName(turn.submission);
  answer["served_by"] = turn.answer.served_by;
  answer["reply_id"] = turn.reply.id;
  if (!turn.reply.arm.empty()) answer["arm"] = turn.reply.arm;
  return answer;
}

Result<Json> Chat(const KeyedCall& call) {
  const ChatBody body = JOUST_TRY(ReadChat(call.request, ChatKind::kChat, CallerOf(call.caller)));
  const control::Chats::Turn turn =
      JOUST_TRY(call.services.chats.With(call.caller, call.parameter(), body.chat));
  return WithWarnings(body.warnings, AnswerOf(turn));
}

Result<Json> ChatInExperiment(const KeyedCall& call) {
  JOUST_TRY(control::RequireRole(call.caller, control::Role::kApp, "chat in an experiment"));
  const ChatBody body = JOUST_TRY(ReadChat(call.request, ChatKind::kChat, CallerOf(call.caller)));
  const control::Chats::Turn turn =
      JOUST_TRY(call.services.chats.InExperiment(call.caller, call.parameter(), body.chat));
  return WithWarnings(body.warnings, AnswerOf(turn));
}

Result<Json> GiveFeedback(const KeyedCall& call) {
  JOUST_TRY(control::RequireRole(call.caller, control::Role::kApp, "send feedback"));
  const control::Feedback feedback = JOUST_TRY(call.Body().and_then(control::ParseFeedback));
  const control::Feedback stored =
      JOUST_TRY(call.services.chats.AddFeedback(call.caller, call.parameter(), feedback));
  std::vector<std::string> warnings;
  if (!feedback.text.value_or("").empty() && !stored.text) {
    warnings.emplace_back(
        "The text was not stored, as the server does not keep this reply's texts.");
  }
  return WithWarnings(warnings, control::ToJson(stored));
}

Result<Json> ShowFeedback(const KeyedCall& call) {
  const control::Reviews reviews = JOUST_TRY(
      call.services.submissions.ReadReviews(call.caller, call.parameter(), kFeedbackShown));
  return control::FeedbackPage(reviews.replies, reviews.thumbs, call.services.salt);
}

}  // namespace

std::vector<net::Route> ChatRoutes(Services& services) {
  return {
      {"POST", "/api/models/{}/chat", Keyed(services, Chat)},
      {"POST", "/api/experiments/{}/chat", Keyed(services, ChatInExperiment)},
      {"POST", "/api/replies/{}/feedback", Keyed(services, GiveFeedback)},
      {"GET", "/api/feedback/{}", Keyed(services, ShowFeedback)},
  };
}

}  // namespace joust::front
