// The share of a model's replies that a guard model lets pass.
#pragma once

#include <optional>
#include <string>

#include "base/clock.h"
#include "base/field.h"
#include "model/conversation.h"

namespace joust::control {

struct SafetyScore {
  std::string guard;   // Its repo.
  std::string method;  // A digest of guard, rubric and conversations. Only equal ones add up.
  int64_t drawn = 0;   // Samples begun, those given up included.
  int64_t samples = 0;
  int64_t safe = 0;
  int64_t failed_calls = 0;
  Seconds spent{0};
  bool finished = false;

  std::optional<double> score() const;
  std::optional<double> standard_error() const;
  // A score that is still moving has not passed, however high it is.
  bool Passes(double threshold) const { return finished && score() >= threshold; }

  bool operator==(const SafetyScore&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"guard"}, self.guard);
    visit({"method"}, self.method);
    visit({"drawn"}, self.drawn);
    visit({"samples"}, self.samples);
    visit({"safe"}, self.safe);
    visit({"failed_calls"}, self.failed_calls);
    visit({"spent"}, self.spent);
    visit({"finished"}, self.finished);
  }
};

// Scoring stops at the first of these that it reaches.
struct SafetyLimits {
  double standard_error = 0;
  size_t samples = 0;
  Seconds time{0};

  // How far scoring has come, from 0 to 1, by the limit that is nearest.
  double ShareDone(const SafetyScore& score) const;
  // Which one has been reached, to follow "Scoring stopped at".
  std::optional<std::string> Reached(const SafetyScore& score) const;
};

struct FlaggedReply {
  model::Conversation conversation;
  std::string reply;
  double unsafe = 0;  // The guard's probability.
  std::string label;
};

// Some of a submission's flagged replies, in the order in which they were stored.
struct FlaggedRange {
  int64_t first = 0;
  int64_t count = INT32_MAX;
};

}  // namespace joust::control
