#include "control/service/retirements.h"

#include "arena/bradley_terry.h"
#include "control/service/entrants.h"
#include "control/service/tally_cache.h"

namespace joust::control {
namespace {

// Every server comes to the same decision.
Result<> WarnOnce(Store& store, const arena::RetirementDecision& decision) {
  if (JOUST_TRY(store.GetSubmission(decision.id)).findings.warned_of_retirement) return {};
  JOUST_TRY(store.AmendFindings(decision.id,
                                [](Findings& findings) { findings.warned_of_retirement = true; }));
  return store.AppendLog(decision.id, Level::kWarning,
                         decision.explanation + " This is a dry run, so it stays.");
}

// The evidence drifts after a retirement, so it need not reach the threshold again with the votes.
bool OwesItsFate(const arena::RetirementDecision& with, const arena::RetirementDecision& without) {
  if (without.retire() || !with.shortfall) return false;
  return with.retire() || !without.shortfall ||
         with.shortfall->evidence > 2 * without.shortfall->evidence;
}

}  // namespace

Result<std::vector<arena::RetirementDecision>> Retirements::Decide(
    const arena::RatingSnapshot& ratings, std::span<const std::string> returning,
    const arena::Quorum& quorum) const {
  std::vector<std::string> battling;
  std::vector exempt{JOUST_TRY(store_.champions().Latest()).submission_id};
  for (const Submission& submission :
       JOUST_TRY(store_.ListSubmissions({Status::kDeployed, Status::kProtected}))) {
    if (!IsEntrant(submission, evaluation_)) continue;
    battling.push_back(submission.id);
    if (submission.status == Status::kProtected) exempt.push_back(submission.id);
  }
  battling.append_range(returning);
  arena::RetirementPolicy policy = options_.retirement;
  policy.quorum = quorum;
  return arena::DecideRetirements(ratings, battling, exempt, policy);
}

Result<std::vector<arena::RetirementDecision>> Retirements::Review() const {
  const VoteAudit::Ratings ratings = JOUST_TRY(audit_.Current());
  if (ratings) return Decide(*ratings, {}, audit_.quorum());
  return Fail({.code = Code::kUnavailable, .retry_after = Seconds(10)},
              "The server is still reading the votes after its start. Try again shortly.");
}

// Both fits are plain ones without a quorum, so they differ by the voter's votes and nothing else.
Result<std::vector<std::string>> Retirements::CausedBy(const std::string& voter) const {
  const Time came = JOUST_TRY(store_.voters().FirstSeen(voter));
  std::vector<std::string> retired = JOUST_TRY(store_.RetiredSince(came));
  if (retired.empty()) return retired;
  TallyCache counted;
  JOUST_TRY(counted.CatchUp(store_.votes()));
  std::vector<arena::PairTally> tallies = counted.ByPair();
  const auto decide = [&] {
    return Decide(arena::FitSnapshot(tallies, options_.anchor), retired, {.min_voters = 1});
  };
  const std::vector<arena::RetirementDecision> without = JOUST_TRY(decide());
  tallies.append_range(JOUST_TRY(store_.voters().TalliesOf(voter)));
  const std::vector<arena::RetirementDecision> with = JOUST_TRY(decide());
  std::vector<std::string> caused;
  for (size_t i = 0; i < retired.size(); ++i) {
    if (OwesItsFate(std::span(with).last(retired.size())[i],
                    std::span(without).last(retired.size())[i])) {
      caused.push_back(retired[i]);
    }
  }
  return caused;
}

Result<> Retirements::Undo(const Principal& caller, std::span<const std::string> ids) {
  const std::string cause = fmt::format(
      "{} undid its retirement, as it rested on votes that no longer count.", caller.name);
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    for (const std::string& id : ids) {
      JOUST_TRY(store_.ChangeStatus({id, Status::kInactive, Status::kPending, cause}));
    }
    return {};
  }));
  changed_();
  return {};
}

Result<> Retirements::Enforce(const arena::RatingSnapshot& ratings) {
  if (options_.retirement_mode == Enforcement::kOff) return {};
  // In one transaction, so that those who set the cut are still deployed when another goes.
  return store_.Atomically([&]() -> Result<> {
    for (const arena::RetirementDecision& decision :
         JOUST_TRY(Decide(ratings, {}, audit_.quorum()))) {
      const std::string& id = decision.id;
      if (!decision.retire()) continue;
      if (options_.retirement_mode == Enforcement::kOn) {
        JOUST_TRY(store_.ChangeStatus({.id = id,
                                       .from = Status::kDeployed,
                                       .to = Status::kInactive,
                                       .cause = decision.explanation,
                                       .retires = true}));
        Log(Level::kInfo, decision.explanation);
      } else if (warned_.insert(id).second) {
        JOUST_TRY(WarnOnce(store_, decision));
      }
    }
    return {};
  });
}

}  // namespace joust::control
