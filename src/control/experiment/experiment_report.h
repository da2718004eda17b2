// What an experiment has shown. Users are the independent units throughout.
#pragma once

#include <array>
#include <span>

#include <map>
#include "base/stats/ratio.h"
#include "control/experiment/experiment.h"

namespace joust::control {

// A user has come back the next day if they chat from 24 to 48 hours after their first reply.
inline constexpr Seconds kReturnFrom = std::chrono::hours(24);
inline constexpr Seconds kReturnUntil = std::chrono::hours(48);

// All that one user did in an experiment.
struct UserActivity {
  std::string arm;
  Time first_seen;
  int64_t conversations = 0;
  int64_t replies = 0;
  int64_t retried = 0;
  int64_t thumbs_up = 0;
  int64_t thumbs_down = 0;
  bool returned = false;
  std::map<std::string, double> totals;  // Of the application's own metrics.

  bool operator==(const UserActivity&) const = default;
};

enum class Metric : uint8_t { kConversationLength, kRetryRate, kThumbsUpRate, kNextDayReturn };
inline constexpr Names<Metric, 4> kMetricNames{
    {"conversation_length", "retry_rate", "thumbs_up_rate", "next_day_return"}};

inline constexpr std::string_view kShareSuffix = ".share";
inline constexpr std::string_view kReportedSuffix = ".reported";

struct ArmReport {
  using Estimates = std::array<std::optional<Estimate>, kMetricNames.names.size()>;  // By Metric.

  int64_t users = 0;
  int64_t replies = 0;
  Estimates metrics;
  Estimates differences;  // This arm less the control.
  // The same for the application's metrics. NAME is the mean total of a user, NAME.share the share
  // of users whose total is above zero, and NAME.reported the mean of the users who were reported
  // on.
  std::map<std::string, Estimate> own_metrics;
  std::map<std::string, Estimate> own_differences;
};

struct ExperimentReport {
  std::vector<ArmReport> arms;  // In the experiment's order.
  // The chance of a split of users at least this far from the weights.
  double split_p_value = 1;

  // Reports are read often, so the bar is high.
  bool split_is_off() const { return split_p_value < 0.001; }
};

ExperimentReport Analyse(const Experiment& experiment, std::span<const UserActivity> users,
                         Time now);

}  // namespace joust::control
