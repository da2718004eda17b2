#include "service/submissions.h"

#include "domain/record.h"
#include "service/keys.h"

namespace joust {
namespace {

bool Owns(const Principal& caller, const Submission& submission) {
  return caller.role == Role::kAdmin || caller.name == submission.developer;
}

}  // namespace

Result<std::string> Submissions::Submit(const Principal& caller, const SubmitRequest& request) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "submit models"));
  const ModelRef ref = JOUST_TRY(ParseModelRef(request.settings.model_repo));
  std::string id =
      JOUST_TRY(store_.AddSubmission(IdStem(ref.repo), {.developer = caller.name,
                                                        .created = Now(),
                                                        .settings = request.settings,
                                                        .hub_token = request.hub_token}));
  changed_();
  return id;
}

Result<Submission> Submissions::Get(const Principal& caller, const std::string& id) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "manage submissions"));
  Submission submission = JOUST_TRY(store_.GetSubmission(id));
  if (!Owns(caller, submission)) {
    return Fail(Code::kForbidden,
                "{} belongs to another developer. Its public record is on the leaderboard.", id);
  }
  return submission;
}

Result<std::vector<Submission>> Submissions::List(const Principal& caller) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "manage submissions"));
  std::vector<Submission> submissions = JOUST_TRY(store_.ListSubmissions({}));
  std::erase_if(submissions,
                [&](const Submission& submission) { return !Owns(caller, submission); });
  return submissions;
}

Result<std::vector<LogEntry>> Submissions::LogOf(const Submission& submission) {
  return store_.ReadLog(submission.id);
}

Result<Status> Submissions::Act(const Principal& caller, const std::string& id, Action action) {
  constexpr std::array kTargets{Status::kInactive, Status::kPending, Status::kTorndown};
  constexpr std::array kDeeds{"deactivated it", "redeployed it", "tore it down"};
  const Status from = JOUST_TRY(Get(caller, id)).status;
  const Status to = kTargets[std::to_underlying(action)];
  if (from == to) return to;
  if (from == Status::kProtected) {
    return Fail(Code::kConflict, "An experiment holds {}. Wait until that ends.", id);
  }
  JOUST_TRY(store_.ChangeStatus(
      {id, from, to, fmt::format("{} {}.", caller.name, kDeeds[std::to_underlying(action)])}));
  changed_();
  return to;
}

}  // namespace joust
