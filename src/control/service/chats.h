#pragma once

#include "control/service/responder.h"
#include "control/service/storage_quota.h"

namespace joust::control {

// Chats with one submission. Each reply is stored, so that feedback can follow. Thread-safe.
class Chats {
 public:
  struct Turn {
    Submission submission;
    Answer answer;
    Reply reply;
  };

  Chats(Store& store, Responder& responder, StorageQuota& quota, bool stores_texts)
      : store_(store), responder_(responder), quota_(quota), stores_texts_(stores_texts) {}

  // Only the caller can give feedback on the reply.
  Result<Turn> With(const Principal& caller, const std::string& id, const ChatRequest& request);
  // With the user's arm of a running experiment.
  Result<Turn> InExperiment(const Principal& caller, const std::string& name,
                            const ChatRequest& request);

  // The same in two steps, for a caller that must know who answers before the answer comes. A draft
  // has its owner and a submission that they may see, and keeps its id if it is given one.
  Result<Reply> DraftInExperiment(const Principal& caller, const std::string& name,
                                  const std::string& user_id);
  Result<Turn> Take(Reply reply, const ChatRequest& request);

  // Continues raw prompts. These are no chat, so nothing is stored.
  Result<> Complete(const std::string& id, const wire::CompletionRequest& request,
                    const net::Cancelled& cancelled, const wire::SendEvent& send);

  // Returns all of the reply's feedback. Another owner's reply is kNotFound.
  Result<Feedback> AddFeedback(const Principal& caller, const std::string& reply_id,
                               const Feedback& feedback);

 private:
  Result<Turn> TakeWith(Submission submission, Reply reply, const ChatRequest& request);

  Store& store_;
  Responder& responder_;
  StorageQuota& quota_;
  bool stores_texts_;
};

}  // namespace joust::control
