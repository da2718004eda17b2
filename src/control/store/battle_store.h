#pragma once

#include <map>
#include <vector>

#include "arena/battle.h"
#include "arena/estimates.h"
#include "base/result.h"

namespace joust::control {

// How often a submission was asked to reply in a battle, and how often it did not.
struct Reliability {
  int64_t attempts = 0;
  int64_t failures = 0;
};

struct RatingPoint {
  Time time;
  int64_t battles = 0;
  double rating = 0;
  double se = 0;
};

// The part of the Store that holds battles, and what they have shown of each submission.
class BattleStore {
 public:
  virtual ~BattleStore() = default;

  // It also deals the battle to the person who asked for it, and counts an attempt of each side.
  // Battles that are added at the same time share a commit. Without `has_texts`, only the lengths
  // of the replies are used.
  virtual Result<> Add(const arena::Battle& battle) = 0;

  // For an attempt that gave no battle. Within one transaction, count in the order of the ids, or
  // two of them can deadlock.
  virtual Result<> CountAttempt(const std::string& submission_id, bool failed) = 0;
  virtual Result<std::map<std::string, Reliability>> Reliabilities() = 0;

  virtual Result<> AddRatingPoint(const std::string& submission_id, const RatingPoint& point) = 0;
  virtual Result<std::vector<RatingPoint>> RatingHistory(const std::string& submission_id) = 0;
  // Each submission's number of battles at its latest point.
  virtual Result<std::map<std::string, int64_t>> BattlesAtLatestPoint() = 0;

  // What a trial has found out about a submission. It replaces any earlier one.
  virtual Result<> SavePrior(const std::string& submission_id, const arena::Prior& prior) = 0;
  virtual Result<std::map<std::string, arena::Prior>> Priors() = 0;
};

}  // namespace joust::control
