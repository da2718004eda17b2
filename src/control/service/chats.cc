#include "control/service/chats.h"

#include "base/hash.h"
#include "control/service/abridgement.h"
#include "control/service/experiments.h"
#include "control/service/submissions.h"

namespace joust::control {

Result<Chats::Turn> Chats::With(const Principal& caller, const std::string& id,
                                const ChatRequest& request) {
  return TakeWith(JOUST_TRY(GetVisible(store_, caller, id)),
                  {.owner = caller.name, .submission_id = id}, request);
}

Result<Chats::Turn> Chats::InExperiment(const Principal& caller, const std::string& name,
                                        const ChatRequest& request) {
  return Take(JOUST_TRY(DraftInExperiment(caller, name, request.user_id)), request);
}

Result<Reply> Chats::DraftInExperiment(const Principal& caller, const std::string& name,
                                       const std::string& user_id) {
  const Experiment experiment = JOUST_TRY(store_.experiments().Get(name));
  JOUST_TRY(CheckMaySeeArms(store_, caller, experiment));
  if (user_id.empty()) {
    return Fail({.code = Code::kInvalid, .subject = "user_id"},
                "user_id is missing. Add it, as it decides the arm.");
  }
  if (experiment.state != ExperimentState::kRunning) {
    return Fail(Code::kConflict, "The experiment {} {}. Chat with a submission instead.", name,
                experiment.ended ? "has ended" : "has not started");
  }
  const Arm& arm = experiment.ArmOf(user_id);
  return Reply{.owner = caller.name,
               .submission_id = arm.submission_id,
               .experiment = name,
               .arm = arm.name};
}

Result<Chats::Turn> Chats::Take(Reply reply, const ChatRequest& request) {
  Submission submission = JOUST_TRY(store_.GetSubmission(reply.submission_id));
  return TakeWith(std::move(submission), std::move(reply), request);
}

Result<Chats::Turn> Chats::TakeWith(Submission submission, Reply reply,
                                    const ChatRequest& request) {
  JOUST_TRY(quota_.Check(request.caller));
  Answer answer = JOUST_TRY(responder_.Respond(submission, request));
  if (reply.id.empty()) reply.id = RandomHex(16);
  reply.created = Now();
  reply.user_id = request.user_id;
  reply.conversation_id = ConversationIdOf(request);
  reply.conversation = Abridged(request.conversation);
  reply.text = answer.prediction.model_output;
  reply.given_conversation_id = request.conversation_id;
  reply.tags = request.tags;
  reply.has_texts = stores_texts_;
  JOUST_TRY(store_.replies().Add(reply));
  quota_.Charge(request.caller,
                (stores_texts_ ? StoredBytesOf(reply.conversation) + reply.text.size() : 0) +
                    reply.user_id.size() + reply.given_conversation_id.size());
  return Turn{std::move(submission), std::move(answer), std::move(reply)};
}

Result<> Chats::Complete(const std::string& id, const wire::CompletionRequest& request,
                         const net::Cancelled& cancelled, const wire::SendEvent& send) {
  JOUST_TRY(responder_.Complete(JOUST_TRY(store_.GetSubmission(id)), request, cancelled, send));
  return {};
}

Result<Feedback> Chats::AddFeedback(const Principal& caller, const std::string& reply_id,
                                    const Feedback& feedback) {
  Feedback stored = JOUST_TRY(store_.replies().AddFeedback(reply_id, caller.name, feedback));
  if (feedback.text && stored.text) quota_.Charge(CallerOf(caller), stored.text->size());
  return stored;
}

}  // namespace joust::control
