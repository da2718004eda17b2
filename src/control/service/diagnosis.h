#pragma once

#include <string>

#include "base/json.h"
#include "control/service/leaderboard.h"

namespace joust::control {

// Says how a submission stands, and why. It shows figures and no texts, so it is for anyone who may
// see the submission. Thread-safe.
class Diagnosis {
 public:
  static constexpr size_t kBattlesChecked = 1000;  // Its latest that have a vote.

  Diagnosis(Store& store, Leaderboard& leaderboard) : store_(store), leaderboard_(leaderboard) {}

  // {verdict, rivals, replies, checks, warnings}, as docs/reference/slices.md has it.
  Result<Json> Of(const Viewer& viewer, const Standing& standing);

 private:
  Store& store_;
  Leaderboard& leaderboard_;
};

}  // namespace joust::control
