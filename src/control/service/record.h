#pragma once

#include <span>
#include <string>

#include "control/service/eligibility.h"
#include "control/service/leaderboard.h"

namespace joust::control {

struct RecordOptions {
  std::vector<std::string> internal_developers;
  std::vector<Ineligibility> ineligible_if;
  // Those rules are the operator's own, and not Chaiverse's, so they say who may become champion.
  bool rules_bind_champion = false;
};

// A submission's public record: Chaiverse's fields and ours. What has not been measured is null.
Json RecordOf(const Standing& standing, const RecordOptions& options);

// A leaderboard lists the lower tiers first, so that a rating which is not to be relied on never
// stands above one that is: 0 for a settled rating, 1 for any other model that serves or is on its
// way, and 2 for the rest.
int TierOf(const Json& record);

std::string DisplayName(const Submission& submission);

}  // namespace joust::control
