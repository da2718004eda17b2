#pragma once

#include <span>
#include <string>

#include "base/json.h"
#include "service/leaderboard.h"

namespace joust {

// A submission's public record: Chaiverse's fields and ours. What has not been measured is null.
Json RecordOf(const Standing& standing, std::span<const std::string> internal_developers);

std::string DisplayName(const Submission& submission);

}  // namespace joust
