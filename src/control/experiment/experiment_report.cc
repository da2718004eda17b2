#include "control/experiment/experiment_report.h"

#include <cmath>

#include <ranges>
#include <set>
#include "base/stats/distributions.h"

namespace joust::control {
namespace {

Cluster Share(int64_t part, int64_t whole) {
  return {static_cast<double>(part), static_cast<double>(whole)};
}

Cluster ClusterOf(const UserActivity& user, Metric metric, Time watched_until) {
  switch (metric) {
    case Metric::kConversationLength:
      return Share(user.replies - user.retried, user.conversations);
    case Metric::kRetryRate:
      return Share(user.retried, user.replies);
    case Metric::kThumbsUpRate:
      return Share(user.thumbs_up, user.thumbs_up + user.thumbs_down);
    case Metric::kNextDayReturn:
      // Counting those who are back before their day is over would flatter the rate.
      if (After(user.first_seen, kReturnUntil) > watched_until) return {};
      return Share(user.returned ? 1 : 0, 1);
  }
  std::unreachable();
}

ArmReport Summarize(const Arm& arm, std::span<const UserActivity> users, Time watched_until) {
  ArmReport report;
  std::array<std::vector<Cluster>, kMetricNames.names.size()> clusters;
  for (const UserActivity& user : users) {
    if (user.arm != arm.name) continue;
    ++report.users;
    report.replies += user.replies;
    for (size_t i = 0; i < clusters.size(); ++i) {
      clusters[i].push_back(ClusterOf(user, static_cast<Metric>(i), watched_until));
    }
  }
  for (size_t i = 0; i < clusters.size(); ++i) report.metrics[i] = EstimateRatio(clusters[i]);
  return report;
}

void AddOwnMetric(const std::string& name, const Arm& arm, std::span<const UserActivity> users,
                  ArmReport& report) {
  std::map<std::string_view, std::vector<Cluster>> clusters;  // By suffix.
  for (const UserActivity& user : users) {
    if (user.arm != arm.name) continue;
    const bool is_reported = user.totals.contains(name);
    const double total = is_reported ? user.totals.at(name) : 0;
    clusters[""].push_back({total, 1});
    clusters[kShareSuffix].push_back(Share(total > 0 ? 1 : 0, 1));
    if (is_reported) clusters[kReportedSuffix].push_back({total, 1});
  }
  for (const auto& [suffix, each] : clusters) {
    if (const auto mean = EstimateRatio(each))
      report.own_metrics[name + std::string(suffix)] = *mean;
  }
}

void CompareWithControl(const ArmReport& control, ArmReport& arm) {
  for (size_t i = 0; i < arm.metrics.size(); ++i) {
    const std::optional<Estimate>& own = arm.metrics[i];
    const std::optional<Estimate>& base = control.metrics[i];
    if (own && base) arm.differences[i] = Difference(*own, *base);
  }
  for (const auto& [name, own] : arm.own_metrics) {
    if (!control.own_metrics.contains(name)) continue;
    arm.own_differences[name] = Difference(own, control.own_metrics.at(name));
  }
}

// Pearson's test, among the arms that should have had five users or more.
double SplitPValue(const Experiment& experiment, std::span<const ArmReport> arms, size_t users) {
  std::vector<std::pair<double, double>> cells;  // Users, and the share that is due.
  double counted = 0;
  double shares = 0;
  for (size_t i = 0; i < arms.size(); ++i) {
    const double share = experiment.ShareOf(experiment.arms[i]);
    if (share * static_cast<double>(users) < 5) continue;
    counted += cells.emplace_back(arms[i].users, share).first;
    shares += share;
  }
  if (cells.size() < 2 || counted == 0) return 1;
  double chi_square = 0;
  for (const auto& [seen, share] : cells) {
    const double expected = counted * share / shares;
    chi_square += std::pow(seen - expected, 2) / expected;
  }
  return ChiSquareTail(chi_square, static_cast<double>(cells.size() - 1));
}

}  // namespace

ExperimentReport Analyse(const Experiment& experiment, std::span<const UserActivity> users,
                         Time now) {
  std::set<std::string> own_metrics;
  for (const UserActivity& user : users) own_metrics.insert_range(std::views::keys(user.totals));
  ExperimentReport report;
  for (const Arm& arm : experiment.arms) {
    report.arms.push_back(Summarize(arm, users, experiment.ended.value_or(now)));
    for (const std::string& name : own_metrics) AddOwnMetric(name, arm, users, report.arms.back());
  }
  for (ArmReport& arm : std::span(report.arms).subspan(1))
    CompareWithControl(report.arms.front(), arm);
  report.split_p_value = SplitPValue(experiment, report.arms, users.size());
  return report;
}

}  // namespace joust::control
