#include "arena/outlook.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "arena/normal.h"
#include "arena/snapshot.h"

namespace joust::arena {
namespace {

constexpr uint64_t kOutlookSeed = 1;

// One way that further votes could go. The belief follows them by Kalman's update.
class Future {
 public:
  Future(Belief belief, std::vector<double> truth)
      : belief_(std::move(belief)), truth_(std::move(truth)), gain_(belief_.size()) {}

  // Sets the leader against the rival from which most can be expected.
  void Vote(double votes, Random& random) {
    constexpr double kVarianceOfOneVote = 4 * kSquaredPoints;
    const size_t a = belief_.Leader();
    const size_t b = StrongestRival(a);
    const double noise = kVarianceOfOneVote / votes;
    const double seen = truth_[a] - truth_[b] + std::sqrt(noise) * random.Normal();
    const double surprise = seen - (belief_.means[a] - belief_.means[b]);
    const size_t size = belief_.size();
    for (size_t i = 0; i < size; ++i)
      gain_[i] = belief_.Covariance(a, i) - belief_.Covariance(b, i);
    const double variance = gain_[a] - gain_[b] + noise;
    for (size_t i = 0; i < size; ++i) {
      const double share = gain_[i] / variance;
      belief_.means[i] += share * surprise;
      for (size_t j = 0; j < size; ++j) belief_.covariance[i * size + j] -= share * gain_[j];
    }
  }

  bool ChoosesWell() const {
    return std::ranges::max(truth_) - truth_[belief_.Leader()] < kNegligibleLoss;
  }

 private:
  size_t StrongestRival(size_t leader) const {
    std::pair<double, size_t> strongest{-1, leader};
    for (size_t rival = 0; rival < belief_.size(); ++rival) {
      if (rival == leader) continue;
      const Estimate lead = belief_.Of(std::array{Term{rival, 1}, Term{leader, -1}});
      const double error = std::sqrt(lead.variance);
      const double z = lead.value / error;
      const double improvement = error * (z * NormalCdf(z) + NormalDensity(z));
      strongest = std::max(strongest, {improvement, rival});
    }
    return strongest.second;
  }

  Belief belief_;
  std::vector<double> truth_;
  std::vector<double> gain_;
};

// The leader and those that are likeliest to be best. The others hardly change the answer.
Belief Contenders(const Belief& belief, const Outlook& outlook) {
  constexpr size_t kMostContenders = 40;
  std::vector<size_t> models(belief.size());
  std::ranges::iota(models, 0UZ);
  std::ranges::stable_sort(models, std::greater(), [&](size_t i) {
    return std::pair(i == outlook.leader, outlook.p_best[i]);
  });
  return belief.Among(std::span(models).first(std::min(models.size(), kMostContenders)));
}

int64_t ToTwoDigits(double number) {
  const double unit = std::max(10.0, std::pow(10, std::floor(std::log10(number)) - 1));
  return std::llround(std::ceil(number / unit) * unit);
}

// Short of 100%, which no sample can show.
double AsPercent(double chance) { return std::min(100 * chance, 99.0); }

std::string Summarize(const Outlook& outlook, int64_t votes_to_settle,
                      std::span<const std::string> names) {
  const std::string& leader = names[outlook.leader];
  if (names.size() == 1) return fmt::format("{} is the only model to choose from.", leader);
  const double chance = AsPercent(outlook.p_best[outlook.leader]);
  switch (outlook.settlement()) {
    case Settlement::kClear:
      return fmt::format("{} is the best, with a chance of {:.0f}%.", leader, chance);
    case Settlement::kNoDifference:
      return fmt::format(
          "There is no difference worth finding at the top. {} leads, and the chance that no rival "
          "is {:.0f} points better is {:.0f}%.",
          leader, kNegligibleLoss, AsPercent(outlook.p_close));
    case Settlement::kOpen:
      return fmt::format(
          "{} leads, with a chance of {:.0f}% of being the best. Choosing it now loses {:.0f} "
          "points on average. About {} more votes would settle it, if they are spread over "
          "enough voters and conversations.",
          leader, chance, outlook.expected_loss, fmt::group_digits(votes_to_settle));
  }
  std::unreachable();
}

}  // namespace

Settlement Outlook::settlement() const {
  if (p_best[leader] >= kSettledChance) return Settlement::kClear;
  return p_close >= kSettledChance ? Settlement::kNoDifference : Settlement::kOpen;
}

Outlook OutlookOf(const Belief& belief) {
  constexpr int kDraws = 4000;
  const RatingSampler sampler(belief);
  Random random(kOutlookSeed);
  Outlook outlook{.p_best = std::vector<double>(belief.size()), .leader = belief.Leader()};
  for (int draw = 0; draw < kDraws; ++draw) {
    const std::vector<double> ratings = sampler.Draw(random);
    const auto best = std::ranges::max_element(ratings);
    const double loss = *best - ratings[outlook.leader];
    ++outlook.p_best[best - ratings.begin()];
    outlook.p_close += loss < kNegligibleLoss ? 1 : 0;
    outlook.expected_loss += loss / kDraws;
  }
  for (double& chance : outlook.p_best) chance /= kDraws;
  outlook.p_close /= kDraws;
  return outlook;
}

// It plays on in many futures, each with true ratings drawn from the belief, until the leader is a
// good choice in enough of them. That ends: any two models are told apart or found close in time.
int64_t VotesToSettle(const Belief& belief, const Outlook& outlook) {
  constexpr size_t kFutures = 300;
  constexpr double kLeastBatch = 15;
  constexpr double kGrowth = 0.03;
  // Real pairing also looks after the cut and the newcomers, and checks on the judge.
  constexpr double kUsefulShare = 0.75;
  if (outlook.settlement() != Settlement::kOpen) return 0;

  const Belief contenders = Contenders(belief, outlook);
  const RatingSampler sampler(contenders);
  Random random(kOutlookSeed);
  std::vector<Future> futures;
  futures.reserve(kFutures);
  while (futures.size() < kFutures) futures.emplace_back(contenders, sampler.Draw(random));
  double votes = 0;
  for (double good = 0; good < kSettledChance * kFutures;) {
    const double batch = std::max(kLeastBatch, kGrowth * votes);
    for (Future& future : futures) future.Vote(batch, random);
    votes += batch;
    good = static_cast<double>(std::ranges::count_if(futures, &Future::ChoosesWell));
  }
  return ToTwoDigits(votes / kUsefulShare);
}

Json DescribeOutlook(const Belief& belief, const Outlook& outlook,
                     std::span<const std::string> names) {
  const int64_t votes = VotesToSettle(belief, outlook);
  return {{"leader", names[outlook.leader]},
          {"state", kSettlementNames[outlook.settlement()]},
          {"p_best", outlook.p_best[outlook.leader]},
          {"p_close", outlook.p_close},
          {"expected_loss", outlook.expected_loss},
          {"votes_to_settle", votes},
          {"summary", Summarize(outlook, votes, names)}};
}

}  // namespace joust::arena
