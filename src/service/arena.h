#pragma once

#include <optional>
#include <string>

#include "deploy/deployer.h"
#include "pipeline/timeouts.h"
#include "store/store.h"

namespace joust {

struct ChatRequest {
  Conversation conversation;
  std::string user_id;
  std::optional<uint64_t> seed;
  http::Cancelled cancelled;
};

// Chats, blind battles and votes. Thread-safe.
class Arena {
 public:
  struct Answer {
    Submission submission;
    Prediction prediction;
  };

  Arena(Store& store, Deployer& deployer, Timeouts timeouts)
      : store_(store), deployer_(deployer), timeouts_(timeouts) {}

  Result<Answer> Chat(const std::string& id, const ChatRequest& request);

  // Has two deployed submissions answer at once. Only `owner` can vote on the result.
  Result<Battle> StartBattle(const std::string& owner, const ChatRequest& request);

  // The vote is durable when this returns.
  Result<Battle> Vote(const std::string& owner, const std::string& battle_id, Verdict verdict) {
    return store_.Vote(battle_id, owner, verdict);
  }

 private:
  Result<std::vector<Submission>> Contenders();
  Result<Prediction> Ask(const Submission& submission, const ChatRequest& request);

  Store& store_;
  Deployer& deployer_;
  Timeouts timeouts_;
};

}  // namespace joust
