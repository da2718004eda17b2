// The call that has a worker's judge compare answers to one conversation.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "wire/predict.h"

namespace joust::wire {

inline constexpr size_t kMaxComparedAnswers = 128;

// Stored verdicts are reused under this number. Raise it when judges are asked in another way.
inline constexpr int kJudgingVersion = 1;

// How a conversation goes on: one reply, or replies with the user's messages between them.
using Answer = std::vector<std::string>;

// Adds its turns to the conversation's history.
model::Conversation Continued(model::Conversation conversation, std::span<const std::string> turns);

struct ComparisonRequest {
  model::Conversation conversation;
  std::vector<Answer> answers;
  std::vector<std::array<size_t, 2>> pairs;  // The places of a and b among the answers.
  std::string rubric;                        // What a chat model is to judge by. It may be empty.
  model::Formatter reward_formatter;
};

// What the judge made of one pair.
struct Comparison {
  // The log odds that a is the better, when it is shown first and when it is shown second.
  double a_first = 0;
  double b_first = 0;
  bool shortened = false;   // The judge did not read all of the answers, or of the setting.
  bool unreadable = false;  // In one order or both, it named neither. That order counts as a tie.
  std::vector<std::string> prompts;  // In those two orders, if a chat model was asked.

  // A liking for either position cancels out.
  double log_odds() const { return (a_first + b_first) / 2; }
  // 1 if a wins, 0 if b does, and a half for a tie.
  double score() const { return 0.5 + (log_odds() > 0 ? 0.5 : 0) - (log_odds() < 0 ? 0.5 : 0); }

  void VisitFields(this auto& self, auto&& visit) {
    visit({"a_first"}, self.a_first);
    visit({"b_first"}, self.b_first);
    visit({.key = "shortened", .omit_if_zero = true}, self.shortened);
    visit({.key = "unreadable", .omit_if_zero = true}, self.unreadable);
    visit({"prompts"}, self.prompts);
  }
};

Result<ComparisonRequest> ParseComparisonRequest(const Json& body);
Json ToJson(std::span<const Comparison> comparisons);

// Asks a worker. There is one result for each pair, in order.
Result<std::vector<Comparison>> Compare(const Endpoint& worker, const ComparisonRequest& request,
                                        Seconds timeout, const net::Cancelled& cancelled);

}  // namespace joust::wire
