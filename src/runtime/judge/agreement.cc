#include "runtime/judge/agreement.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "base/stats/ratio.h"

namespace joust::runtime {
namespace {

double ScoreOfLead(double lead) { return wire::Comparison{lead, lead}.score(); }

// Wilson's, widened where pairs that share a thread turn out to say less than independent ones.
Interval IntervalOver(const std::map<std::string_view, Cluster>& threads, double right,
                      size_t pairs) {
  const auto trials = static_cast<int64_t>(pairs);
  const Interval wilson{WilsonInterval(std::llround(std::floor(right)), trials).low,
                        WilsonInterval(std::llround(std::ceil(right)), trials).high};
  if (threads.size() == pairs) return wilson;
  const std::vector clusters(std::from_range, std::views::values(threads));
  const Interval clustered = EstimateRatio(clusters).and_then(&Estimate::interval).value_or(wilson);
  return {std::clamp(clustered.low, 0.0, wilson.low), std::clamp(clustered.high, wilson.high, 1.0)};
}

}  // namespace

Agreement MeasureAgreement(std::span<const JudgedPreference> preferences) {
  Agreement sums{.pairs = preferences.size()};
  std::map<std::string_view, Cluster> threads;
  for (const auto& [thread, chosen_length, rejected_length, comparison] : preferences) {
    const double longer_by =
        static_cast<double>(chosen_length) - static_cast<double>(rejected_length);
    const double right_as_first = ScoreOfLead(comparison.a_first);
    const double right_as_second = ScoreOfLead(comparison.b_first);
    sums.accuracy += comparison.score();
    sums.one_order_accuracy += (right_as_first + right_as_second) / 2;
    sums.position_bias += right_as_first - right_as_second;
    sums.longer_wins += ScoreOfLead(longer_by);
    sums.chooses_longer += ScoreOfLead(longer_by * comparison.log_odds());
    threads[thread].numerator += comparison.score();
    threads[thread].denominator += 1;
  }
  sums.interval = IntervalOver(threads, sums.accuracy, sums.pairs);
  for (double* share : {&sums.accuracy, &sums.one_order_accuracy, &sums.position_bias,
                        &sums.longer_wins, &sums.chooses_longer}) {
    *share /= static_cast<double>(sums.pairs);
  }
  return sums;
}

}  // namespace joust::runtime
