#include "control/service/vote_audit.h"

#include "arena/clustering.h"
#include "arena/screening.h"
#include "base/text.h"

namespace joust::control {
namespace {

constexpr int64_t kMostBattlesAuditedOnDemand = 20'000;
constexpr size_t kMostModelsAuditedOnDemand = 100;

std::vector<std::pair<std::string, int64_t>> BusiestIn(const arena::VoteLog& log) {
  constexpr size_t kMostListed = 5;
  std::vector<int64_t> votes(log.voters.size());
  for (const arena::LoggedVote& vote : log.votes)
    votes[log.VoterOf(vote)] += log.Counts(vote) ? 1 : 0;
  votes[arena::LoggedVote::kUnknown] = 0;
  std::vector<std::pair<std::string, int64_t>> busiest;
  while (busiest.size() < kMostListed) {
    const auto most = std::ranges::max_element(votes);
    if (*most == 0) break;
    busiest.emplace_back(log.voters[most - votes.begin()].name, std::exchange(*most, 0));
  }
  return busiest;
}

}  // namespace

Result<VoteAudit::Ratings> VoteAudit::Refresh() {
  const std::scoped_lock lock(mutex_);
  JOUST_TRY(CatchUp({}));
  return Fit();
}

Result<VoteAudit::Ratings> VoteAudit::Current() {
  if (battles_ < 0) battles_ = JOUST_TRY(store_.votes().End()).dealt;
  Ratings last = ratings_;
  const bool large = battles_ > kMostBattlesAuditedOnDemand ||
                     (last && last->ratings().size() > kMostModelsAuditedOnDemand);
  if (large) return last;
  return Refresh();
}

Result<VoteAudit::Ratings> VoteAudit::Screen(const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  JOUST_TRY(CatchUp(stop));
  if (stop.stop_requested()) return Ratings();
  if (unscreened_) JOUST_TRY(ScreenLog());
  return Fit();
}

arena::Quorum VoteAudit::quorum() const {
  arena::Quorum quorum = options_.retirement.quorum;
  if (options_.screening != Enforcement::kOn) return quorum;
  const std::shared_ptr<const Screening> found = screening_;
  for (const arena::NewcomerAlarm& alarm : found->alarms) {
    (alarm.in_favour ? quorum.pushed_up : quorum.pushed_down).insert(alarm.model);
  }
  return quorum;
}

Result<> VoteAudit::CatchUp(const std::stop_token& stop) {
  const Result<bool> changed = cache_.CatchUp(store_, stop);
  if (changed.value_or(true)) unfitted_ = unscreened_ = true;
  JOUST_TRY(changed);
  battles_ = std::ssize(cache_.log().votes);
  return {};
}

VoteAudit::Ratings VoteAudit::Fit() {
  if (std::exchange(unfitted_, false)) {
    ratings_ = std::make_shared<const arena::RatingSnapshot>(
        arena::FitClustered(cache_.log(), options_.anchor));
  }
  return ratings_;
}

// Only what is new goes to the server's log.
Result<> VoteAudit::ScreenLog() {
  const std::shared_ptr<const Screening> before = screening_;
  const arena::VoteLog& log = cache_.log();
  const bool acts = options_.screening == Enforcement::kOn;
  const bool looks = options_.screening != Enforcement::kOff;
  const auto flagged = looks ? arena::ScreenVoters(log) : std::vector<arena::FlaggedVoter>();
  Screening found;
  for (const auto& [voter, evidence] : flagged) {
    const Exclusion exclusion{.voter = log.voters[voter].name, .time = Now(), .reason = evidence};
    if (acts) JOUST_TRY(store_.voters().Exclude(exclusion));
    if (!acts) found.spared.push_back(exclusion);
    if (std::ranges::contains(before->spared, exclusion.voter, &Exclusion::voter)) continue;
    Log(Level::kWarning, fmt::format("The votes of {} {} left out. {}", Excerpt(exclusion.voter),
                                     acts ? "are" : "would be", evidence));
  }
  if (acts && !flagged.empty()) JOUST_TRY(CatchUp({}));
  unscreened_ = acts && !flagged.empty();  // What that has read is yet to be screened.

  found.busiest = BusiestIn(log);
  if (looks) found.alarms = arena::FindNewcomerAlarms(log);
  for (const auto& [model, in_favour, evidence] : found.alarms) {
    if (!std::ranges::contains(before->alarms, model, &arena::NewcomerAlarm::model)) {
      Log(Level::kWarning, evidence);
    }
  }
  screening_ = std::make_shared<const Screening>(std::move(found));
  return {};
}

}  // namespace joust::control
