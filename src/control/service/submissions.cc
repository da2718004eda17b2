#include "control/service/submissions.h"

#include "control/service/keys.h"
#include "control/service/record.h"
#include "control/service/teardown.h"
#include "control/submission/record_formulas.h"
#include "control/submission/source_policy.h"
#include "model/source_kind.h"

namespace joust::control {
namespace {

Result<std::string> StemOf(const model::Settings& settings) {
  if (settings.is_blend()) return BlendStem(settings.members);
  const std::string& source = settings.model_repo;
  if (model::KindOfSource(source) != model::SourceKind::kHub)
    return IdStem(model::PublicName(source));
  return IdStem(JOUST_TRY(model::ParseModelRef(source)).repo);
}

// Each secret goes to one kind of host, and a submission keeps only one.
Result<> CheckSecrets(const wire::SubmitRequest& request) {
  const bool hosted = request.settings.is_hosted();
  if (hosted && !request.hub_token.empty()) {
    return Fail({.code = Code::kInvalid, .subject = "hf_auth_token"},
                "hf_auth_token cannot go with a hosted model. Give its key as upstream_key.");
  }
  if (hosted || request.upstream_key.empty()) return {};
  return Fail({.code = Code::kInvalid, .subject = "upstream_key"},
              "upstream_key is only for a hosted model. Leave it out.");
}

// What is finished stays until the new evaluation has finished too.
Result<> BeginNewEvaluation(Store& store, const Submission& submission) {
  const std::string& id = submission.id;
  const Findings& before = submission.findings;
  JOUST_TRY(store.ClearFlagged(id, before.safety.finished ? FlaggedRange{0, before.earlier_flagged}
                                                          : FlaggedRange{before.earlier_flagged}));
  const ptrdiff_t kept = std::ssize(JOUST_TRY(store.ReadFlagged(id)));
  return store.AmendFindings(id, [&](Findings& findings) {
    if (findings.latency.finished) findings.earlier_latency = findings.latency;
    if (findings.safety.finished) findings.earlier_safety = findings.safety;
    findings.earlier_flagged = kept;
    findings.latency = {};
    findings.safety = {};
    findings.guard = {};
    findings.evaluates_alone = true;
  });
}

// For the actions that could be repeated for ever. Those that stop a submission are never refused.
Result<> RequireRoomInLog(Store& store, const Principal& caller, const std::string& id) {
  constexpr size_t kMostEntries = 5000;
  if (caller.role == Role::kAdmin || JOUST_TRY(store.ReadLog(id)).size() < kMostEntries) return {};
  return Fail(Code::kUnsupported,
              "The log of {0} has {1} entries, which is the limit. Go on with a copy: `joust "
              "resubmit {0}`.",
              id, kMostEntries);
}

}  // namespace

Result<model::Settings> AdmitSettings(Store& store, const RuntimePolicy& runtimes,
                                      const Principal& caller, const wire::SubmitRequest& request) {
  model::Settings settings = request.settings;
  JOUST_TRY(CheckSource(caller.role, "model_repo", settings.model_repo));
  JOUST_TRY(CheckSource(caller.role, "model_base", settings.model_base));
  JOUST_TRY(CheckSource(caller.role, "reward_model", settings.reward_model));
  JOUST_TRY(CheckSecrets(request));
  JOUST_TRY(runtimes.Choose(settings, settings.model_repo.ends_with(".gguf")));
  if (settings.is_hosted() && !settings.model_base.empty()) {
    return Fail({.code = Code::kInvalid, .subject = "model_base"},
                "model_base is only for a LoRA adapter, and this model is hosted. Leave it out.");
  }
  if (const std::optional<std::string> trained = model::TrainedName(settings.reward_model)) {
    const model::RewardHead head = JOUST_TRY(store.rewards().Get(*trained)).head;
    if (!request.has_reward_formatter) settings.reward_formatter = head.formatter;
  }
  return settings;
}

Result<Submission> GetVisible(Store& store, const Viewer& viewer, const std::string& id) {
  Submission submission = JOUST_TRY(store.GetSubmission(id));
  if (!MaySee(viewer, submission)) return NoSuchSubmission(id);
  return submission;
}

Result<std::string> Submissions::Submit(const Principal& caller,
                                        const wire::SubmitRequest& request) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "submit models"));
  const model::Settings settings = JOUST_TRY(AdmitSettings(store_, runtimes_, caller, request));
  const std::string stem = JOUST_TRY(StemOf(settings));
  std::string id;
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    for (const std::string& member : settings.members) JOUST_TRY(CheckMember(caller, member));
    JOUST_TRY(CheckBlendHidesMembers(settings));
    id = JOUST_TRY(store_.AddSubmission(stem, {.developer = caller.name,
                                               .created = Now(),
                                               .settings = settings,
                                               .hub_token = request.hub_token,
                                               .upstream_key = request.upstream_key}));
    return CheckRecordQuota(caller);
  }));
  changed_();
  return id;
}

// With the new submission, so that it is counted as it is stored.
Result<> Submissions::CheckRecordQuota(const Principal& caller) {
  if (!record_quota_ || caller.role == Role::kAdmin ||
      JOUST_TRY(store_.RecordBytesOf(caller.name)) <= *record_quota_)
    return {};
  return Fail(Code::kUnsupported,
              "Your submissions' records would take over {} MiB, which is the limit. Remove failed "
              "ones with `joust delete ID`, use shorter templates, or ask the operator to raise "
              "developer_records_mb.",
              *record_quota_ >> 20);
}

Result<> Submissions::Delete(const Principal& caller, const std::string& id) {
  return store_.Atomically([&]() -> Result<> {
    const Submission submission = JOUST_TRY(Get(caller, id));
    if (CanBeDeleted(submission)) return store_.DeleteSubmission(id);
    if (submission.findings.was_deployed) {
      return Fail(Code::kConflict,
                  "{} has served, so its record stays with its votes and chats. Tear it down to "
                  "free its files.",
                  id);
    }
    return Fail(
        Code::kConflict, "{} is {}, so it cannot be deleted yet. First {}.", id,
        kStatusNames[submission.status],
        submission.status == Status::kPending ? "deactivate it and tear it down" : "tear it down");
  });
}

Result<> Submissions::CheckMember(const Principal& caller, const std::string& id) {
  const Submission member = JOUST_TRY(Get(caller, id));
  if (member.settings.is_blend()) {
    return Fail(Code::kInvalid, "{} is a blend itself. Name its members instead.", id);
  }
  if (IsServing(member.status)) return {};
  return Fail(Code::kConflict, "{} is {}, so it cannot join a blend. Choose deployed submissions.",
              id, kStatusNames[member.status]);
}

// A blend names its members, and answers with them.
Result<> Submissions::CheckBlendHidesMembers(const model::Settings& blend) {
  if (blend.audience.is_private) return {};
  for (const std::string& id : blend.members) {
    if (!JOUST_TRY(store_.GetSubmission(id)).settings.audience.is_private) continue;
    return Fail(Code::kConflict, "{} is private, so a blend of it must be private too.", id);
  }
  return {};
}

Result<std::vector<Submission>> Submissions::ListVisible(const Viewer& viewer,
                                                         std::initializer_list<Status> statuses) {
  std::vector<Submission> submissions = JOUST_TRY(store_.ListSubmissions(statuses));
  std::erase_if(submissions, [&](const Submission& each) { return !MaySee(viewer, each); });
  return submissions;
}

Result<std::string> Submissions::NameOf(const std::string& id) {
  return store_.GetSubmission(id).transform(DisplayName);
}

Result<Submission> Submissions::Get(const Principal& caller, const std::string& id) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "manage submissions"));
  Submission submission = JOUST_TRY(GetVisible(caller, id));
  if (!Owns(caller, submission.developer)) {
    return Fail(Code::kForbidden,
                "{} belongs to another developer. Its public record is on the leaderboard.", id);
  }
  return submission;
}

Result<std::vector<Submission>> Submissions::List(const Principal& caller) {
  JOUST_TRY(RequireRole(caller, Role::kDeveloper, "manage submissions"));
  std::vector<Submission> submissions = JOUST_TRY(store_.ListSubmissions({}));
  std::erase_if(submissions,
                [&](const Submission& submission) { return !Owns(caller, submission.developer); });
  return submissions;
}

Result<std::vector<LogEntry>> Submissions::ReadLog(const Principal& caller, const std::string& id) {
  JOUST_TRY(Get(caller, id));
  return store_.ReadLog(id);
}

Result<std::vector<FlaggedReply>> Submissions::ReadFlagged(const Principal& caller,
                                                           const std::string& id) {
  return store_.ReadFlagged(id, JOUST_TRY(Get(caller, id)).findings.shown_flagged());
}

Result<Reviews> Submissions::ReadReviews(const Principal& caller, const std::string& id,
                                         size_t limit) {
  JOUST_TRY(Get(caller, id));
  const Thumbs thumbs = JOUST_TRY(store_.replies().ThumbsBySubmission())[id];
  return Reviews{JOUST_TRY(store_.replies().Reviewed(id, limit)), thumbs};
}

Result<> Submissions::SetAudience(const Principal& caller, const std::string& id,
                                  const model::Audience& audience) {
  return store_.Atomically([&]() -> Result<> {
    model::Settings settings = JOUST_TRY(Get(caller, id)).settings;
    // Whatever is public can always be hidden.
    if (settings.audience.is_private || !audience.is_private)
      JOUST_TRY(RequireRoomInLog(store_, caller, id));
    settings.audience = audience;
    JOUST_TRY(CheckBlendHidesMembers(settings));
    JOUST_TRY(store_.SetAudience(id, audience));
    for (const std::string& blend : JOUST_TRY(store_.BlendsOf(id))) {
      if (!audience.is_private ||
          JOUST_TRY(store_.GetSubmission(blend)).settings.audience.is_private)
        continue;
      return Fail(Code::kConflict,
                  "{} is a member of the public blend {}. Make that private first.", id, blend);
    }
    return store_.AppendLog(id, Level::kInfo,
                            fmt::format("{} made it {}.", caller.name, model::Describe(audience)));
  });
}

Result<Status> Submissions::Act(const Principal& caller, const std::string& id, Action action) {
  Status status = Status::kPending;
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    JOUST_TRY(Apply(caller, JOUST_TRY(Get(caller, id)), action));
    status = JOUST_TRY(store_.GetSubmission(id)).status;
    return {};
  }));
  changed_();
  return status;
}

Result<> Submissions::Apply(const Principal& caller, const Submission& submission, Action action) {
  const std::string& id = submission.id;
  const Status from = submission.status;
  const auto become = [&](Status to, std::string_view deed) -> Result<> {
    if (from == to) return {};
    if (from == Status::kProtected) {
      return Fail(Code::kConflict, "An experiment is using {}. Wait until that ends.", id);
    }
    const std::string cause = fmt::format("{} {}.", caller.name, deed);
    return to == Status::kTorndown ? TearDown(store_, submission, cause)
                                   : store_.ChangeStatus({id, from, to, cause});
  };
  if (action == Action::kRedeploy || action == Action::kEvaluate || action == Action::kReevaluate)
    JOUST_TRY(RequireRoomInLog(store_, caller, id));
  switch (action) {
    case Action::kDeactivate:
      return become(Status::kInactive, "deactivated it");
    case Action::kRedeploy:
      return become(Status::kPending, "redeployed it");
    case Action::kTeardown:
      return become(Status::kTorndown, "tore it down");
    case Action::kEvaluate:
    case Action::kReevaluate:
      return Evaluate(caller, submission, action == Action::kReevaluate);
    case Action::kCancel:
      return CancelEvaluation(caller, submission);
  }
  std::unreachable();
}

Result<> Submissions::Evaluate(const Principal& caller, const Submission& submission, bool anew) {
  const std::string& id = submission.id;
  if (!IsServing(submission.status)) {
    return Fail(Code::kConflict, "{} is {}, so it cannot be evaluated. Choose a deployed one.", id,
                kStatusNames[submission.status]);
  }
  const Stage first = evaluation_.NextStage({.settings = submission.settings});
  if (first == Stage::kDone) {
    return Fail(Code::kConflict,
                "This server evaluates nothing for {}. Ask the operator to set `evaluations`.", id);
  }
  const Stage stage = anew ? first : evaluation_.NextStage(submission);
  if (!anew && (stage == Stage::kDone || IsEvaluation(submission.stage))) return {};
  if (anew) JOUST_TRY(BeginNewEvaluation(store_, submission));
  JOUST_TRY(store_.SetStage(id, stage));
  return store_.AppendLog(
      id, Level::kInfo,
      fmt::format("{} {} evaluation.", caller.name, anew ? "asked for a new" : "resumed its"));
}

Result<> Submissions::CancelEvaluation(const Principal& caller, const Submission& submission) {
  if (submission.status == Status::kPending) {
    return Fail(Code::kConflict, "{} is not being evaluated yet. Deactivate it to end its work.",
                submission.id);
  }
  if (!IsEvaluation(submission.stage)) return {};
  JOUST_TRY(store_.SetStage(submission.id, Stage::kDone));
  return store_.AppendLog(
      submission.id, Level::kInfo,
      fmt::format("{} cancelled its evaluation. What was measured is kept.", caller.name));
}

}  // namespace joust::control
