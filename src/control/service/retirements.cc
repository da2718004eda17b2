#include "control/service/retirements.h"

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

}  // namespace

Result<std::vector<arena::RetirementDecision>> Retirements::Decide(
    const arena::RatingSnapshot& ratings, std::span<const std::string> returning) const {
  std::vector<std::string> battling;
  std::vector exempt{JOUST_TRY(store_.champions().Latest()).submission_id};
  for (const Submission& submission :
       JOUST_TRY(store_.ListSubmissions({Status::kDeployed, Status::kProtected}))) {
    if (!IsInRotation(submission) || !evaluation_.MayBattle(submission)) continue;
    battling.push_back(submission.id);
    if (submission.status == Status::kProtected) exempt.push_back(submission.id);
  }
  battling.append_range(returning);
  arena::RetirementPolicy policy = options_.retirement;
  policy.quorum = audit_.quorum();
  return arena::DecideRetirements(ratings, battling, exempt, policy);
}

Result<std::vector<arena::RetirementDecision>> Retirements::Review() const {
  return Decide(*JOUST_TRY(audit_.CurrentOrFirst()), {});
}

Result<std::vector<std::string>> Retirements::Reconsider(const Principal& caller,
                                                         const std::string& voter, bool undo) {
  const Time came = JOUST_TRY(store_.voters().FirstSeen(voter));
  const VoteAudit::Ratings ratings = JOUST_TRY(audit_.Refresh());
  std::vector<std::string> wronged;
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    const std::vector<std::string> retired = JOUST_TRY(store_.RetiredSince(came));
    const std::vector<arena::RetirementDecision> decisions = JOUST_TRY(Decide(*ratings, retired));
    for (const arena::RetirementDecision& decision : std::span(decisions).last(retired.size())) {
      if (decision.retire()) continue;
      wronged.push_back(decision.id);
      if (!undo) continue;
      JOUST_TRY(store_.ChangeStatus(
          {decision.id, Status::kInactive, Status::kPending,
           fmt::format("{} undid its retirement, as it rested on votes that no longer count.",
                       caller.name)}));
    }
    return {};
  }));
  changed_();
  return wronged;
}

Result<> Retirements::Enforce(const arena::RatingSnapshot& ratings) {
  if (options_.retirement_mode == Enforcement::kOff) return {};
  // In one transaction, so that those who set the cut are still deployed when another goes.
  return store_.Atomically([&]() -> Result<> {
    for (const arena::RetirementDecision& decision : JOUST_TRY(Decide(ratings, {}))) {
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
