#include "control/store/sql_store.h"

#include <mutex>

#include "control/store/sql_parts.h"
#include "control/store/sql_values.h"
#include "wire/field_json.h"
#include "wire/nullable.h"
#include "wire/settings.h"

namespace joust::control {
namespace sql {
namespace {

constexpr std::string_view kSubmissionColumns =
    "id, developer, created, settings, hub_token, status, stage, "
    "coalesce((SELECT progress FROM jobs WHERE subject = submissions.id "
    "AND kind IN ('deployment', 'evaluation')), 'null'), "
    "findings, previous_status, status_changed, reserved";

constexpr std::string_view kHasFiles = "status IN ('pending', 'deployed', 'inactive', 'protected')";

constexpr std::string_view kIsInFlaggedRange =
    "rowid IN (SELECT rowid FROM flagged WHERE submission = ? ORDER BY rowid LIMIT ? OFFSET ?)";

Result<Submission> SubmissionFrom(const Row& row) {
  Submission submission{.id = row.Text(0), .developer = row.Text(1), .created = TimeAt(row, 2)};
  submission.settings = JOUST_TRY(JsonAt(row, 3).and_then(wire::SettingsFrom));
  // The column holds the secret of its source, whichever kind that is.
  (submission.settings.is_hosted() ? submission.upstream_key : submission.hub_token) =
      Trim(row.Text(4));
  submission.status = JOUST_TRY(EnumAt(row, 5, kStatusNames));
  submission.stage = JOUST_TRY(EnumAt(row, 6, kStageNames));
  submission.progress = JOUST_TRY(ProgressAt(row, 7));
  submission.findings = wire::FromJson<Findings>(JOUST_TRY(JsonAt(row, 8)));
  submission.previous_status = JOUST_TRY(EnumAt(row, 9, kStatusNames));
  submission.status_changed = TimeAt(row, 10);
  const Json reserved = JOUST_TRY(JsonAt(row, 11));
  if (!reserved.is_null()) submission.reserved = wire::FromJson<WorkerSpec>(reserved);
  return submission;
}

Result<FlaggedReply> FlaggedFrom(const Row& row) {
  model::Conversation conversation = JOUST_TRY(ConversationAt(row, 0));
  return FlaggedReply{std::move(conversation), row.Text(1), row.Real(2), row.Text(3)};
}

// A redeployment that fails leaves its submission inactive. Only a job's change has a lease.
std::optional<WebhookEvent> EventOf(const StatusChange& change) {
  if (change.retires) return WebhookEvent::kRetired;
  if (change.from != Status::kPending) return std::nullopt;
  if (change.to == Status::kDeployed) return WebhookEvent::kDeployed;
  if (change.to == Status::kFailed || change.lease) return WebhookEvent::kFailed;
  return std::nullopt;
}

// Every change of a submission is a transaction of the kind kExclusive. They are few, and it is
// what keeps true all that Atomically() has read.
class SqlStore final : public Store {
 public:
  explicit SqlStore(std::unique_ptr<Database> database) : db_(std::move(database)) {}

  Result<> Atomically(const Work& work) override { return db_->Transact(Access::kExclusive, work); }
  Result<> Together(const Work& work) override { return db_->Transact(Access::kOpen, work); }

  // SQLite has only one server, and there a transaction would hold up every vote.
  Result<> WithArtifactLock(const Work& work) override {
    const std::scoped_lock lock(artifacts_);
    return db_->dialect() == Dialect::kSqlite ? work() : db_->Transact(Access::kArtifacts, work);
  }

  KeyStore& keys() override { return *keys_; }
  JobStore& jobs() override { return *jobs_; }
  BattleStore& battles() override { return *battles_; }
  VoteStore& votes() override { return *votes_; }
  VoterStore& voters() override { return *voters_; }
  ChampionStore& champions() override { return *champions_; }
  ReplyStore& replies() override { return *replies_; }
  ExperimentStore& experiments() override { return *experiments_; }
  RewardStore& rewards() override { return *rewards_; }
  TrialStore& trials() override { return *trials_; }
  TrialTextStore& trial_texts() override { return *trial_texts_; }
  BattleSearch& battle_search() override { return *battle_search_; }
  CharacterStore& characters() override { return *characters_; }
  PrivacyStore& privacy() override { return *privacy_; }
  WebhookStore& webhooks() override { return *webhooks_; }

  Result<std::string> Salt() override {
    return JOUST_TRY(db_->Query("SELECT max(value) FROM salt"))[0].Text(0);
  }

  Result<> CheckWritable() override {
    return db_->Execute("UPDATE revisions SET revision = revision + 1 WHERE subject = 'probe'");
  }

  Result<std::string> AddSubmission(const std::string& stem, const Submission& draft) override {
    std::string id;
    JOUST_TRY(Atomically([&]() -> Result<> {
      const auto rows = JOUST_TRY(db_->Query(
          "INSERT INTO submissions "
          "(id, stem, developer, created, status_changed, settings, hub_token) "
          "SELECT ?1 || '_v' || (count(*) + 1), ?1, ?2, ?3, ?3, ?4, ?5 FROM submissions "
          "WHERE stem = ?1 RETURNING id",
          {stem, draft.developer, Stored(draft.created), DumpJson(wire::ToJson(draft.settings)),
           db_->Erasable(draft.settings.is_hosted() ? draft.upstream_key : draft.hub_token)}));
      id = rows[0].Text(0);
      JOUST_TRY(jobs_->Enqueue(JobKind::kDeployment, id, draft.developer, draft.created));
      return AppendLog(id, Level::kInfo,
                       fmt::format("{} submitted {}.", draft.developer, Describe(draft.settings)));
    }));
    return id;
  }

  // The row stays with the status 'deleted', which no listing asks for.
  Result<> DeleteSubmission(const std::string& id) override {
    return Atomically([&]() -> Result<> {
      for (const std::string_view table : {"log", "flagged", "priors"}) {
        JOUST_TRY(db_->Execute(fmt::format("DELETE FROM {} WHERE submission = ?", table), {id}));
      }
      return db_->Execute(
          "UPDATE submissions SET status = 'deleted', settings = '{}', findings = '{}' WHERE id = "
          "?",
          {id});
    });
  }

  // A record has some 4 kB beside its settings.
  Result<uint64_t> RecordBytesOf(const std::string& developer) override {
    return JOUST_TRY(db_->Query(
        "SELECT sum(octet_length(settings) + CASE status WHEN 'deleted' THEN 200 ELSE 4000 END) "
        "FROM submissions WHERE developer = ?",
        {developer}))[0]
        .Integer(0);
  }

  Result<Submission> GetSubmission(const std::string& id) override {
    const auto rows = JOUST_TRY(
        db_->Query(fmt::format("SELECT {} FROM submissions WHERE id = ? AND status != 'deleted'",
                               kSubmissionColumns),
                   {id}));
    if (rows.empty()) return NoSuchSubmission(id);
    return SubmissionFrom(rows[0]);
  }

  Result<std::vector<Submission>> ListSubmissions(std::initializer_list<Status> statuses) override {
    return ReadAll(
        db_->Query(fmt::format("SELECT {} FROM submissions WHERE status IN {} ORDER BY number",
                               kSubmissionColumns, OneOf(statuses, kStatusNames))),
        SubmissionFrom);
  }

  Result<std::shared_ptr<const std::vector<Submission>>> ServingSince(
      const Stopwatch& since) override {
    return serving_.Get(since);
  }

  Result<std::vector<Submission>> InactiveSince(Time time) override {
    return ReadAll(db_->Query(fmt::format("SELECT {} FROM submissions WHERE status = 'inactive' "
                                          "AND status_changed <= ? ORDER BY number",
                                          kSubmissionColumns),
                              {Stored(time)}),
                   SubmissionFrom);
  }

  Result<std::vector<std::string>> RetiredSince(Time time) override {
    return ReadTexts(db_->Query(
        "SELECT id FROM submissions WHERE retired = 1 AND status_changed >= ? ORDER BY number",
        {Stored(time)}));
  }

  Result<std::set<std::string>> ArtifactsInUse() override {
    std::set<std::string> names = JOUST_TRY(trials_->ArtifactsInUse(Now() - kTrialArtifactsKept));
    for (const Row& row : JOUST_TRY(
             db_->Query(fmt::format("SELECT findings FROM submissions WHERE {}", kHasFiles)))) {
      const auto findings = wire::FromJson<Findings>(JOUST_TRY(JsonAt(row, 0)));
      names.insert_range(ArtifactsOf(findings.weights));
      names.insert(findings.guard_artifact);
    }
    names.erase("");
    return names;
  }

  Result<std::vector<std::string>> BlendsOf(const std::string& id) override {
    std::vector<std::string> blends;
    for (const Row& row : JOUST_TRY(db_->Query(fmt::format(
             "SELECT id, settings FROM submissions WHERE {} ORDER BY number", kHasFiles)))) {
      const model::Settings settings = JOUST_TRY(JsonAt(row, 1).and_then(wire::SettingsFrom));
      if (std::ranges::contains(settings.members, id)) blends.push_back(row.Text(0));
    }
    return blends;
  }

  Result<> ChangeStatus(const StatusChange& change) override {
    const auto& [id, from, to, cause, lease, stage, retires] = change;
    JOUST_TRY(CheckTransition(id, from, to));
    return Atomically([&]() -> Result<> {
      if (lease) JOUST_TRY(jobs_->CheckHeld(*lease));
      const Submission before = JOUST_TRY(GetSubmission(id));
      const auto updated = JOUST_TRY(db_->Query(
          "UPDATE submissions SET status = ?3, previous_status = ?2, status_changed = ?4, "
          "retired = ?5 WHERE id = ?1 AND status = ?2 RETURNING id",
          {id, kStatusNames[from], kStatusNames[to], Stored(Now()), Stored(retires)}));
      if (updated.empty()) {
        return Fail(Code::kConflict, "{} changed meanwhile. Look at its status and try again.", id);
      }
      const bool ended = to == Status::kFailed || to == Status::kTorndown;
      if (ended || (IsServing(to) && !before.settings.is_hosted())) JOUST_TRY(EraseHubToken(id));
      JOUST_TRY(SetResidency(id, {}));
      JOUST_TRY(SetStage(id, to == Status::kPending ? Stage::kConvert : stage));
      JOUST_TRY(Announce(before, change));
      return AppendLog(id, to == Status::kFailed ? Level::kError : Level::kInfo,
                       fmt::format("{} The status is now {}.", cause, kStatusNames[to]));
    });
  }

  Result<> SetStage(const std::string& id, Stage stage) override {
    return Atomically([&]() -> Result<> {
      JOUST_TRY(AmendFindings(id, [](Findings& findings) {
        findings.waiting.clear();
        findings.warned_of_retirement = false;
      }));
      const auto updated = JOUST_TRY(db_->Query(
          "UPDATE submissions SET stage = ?, reserved = 'null' WHERE id = ? RETURNING developer",
          {kStageNames[stage], id}));
      for (const JobKind kind : {JobKind::kDeployment, JobKind::kEvaluation}) {
        JOUST_TRY(jobs_->Cancel(kind, id, Now()));
      }
      if (stage == Stage::kDone) return {};
      return jobs_->Enqueue(IsEvaluation(stage) ? JobKind::kEvaluation : JobKind::kDeployment, id,
                            updated[0].Text(0), Now());
    });
  }

  Result<> SetAudience(const std::string& id, const model::Audience& audience) override {
    return Atomically([&]() -> Result<> {
      model::Settings settings = JOUST_TRY(GetSubmission(id)).settings;
      settings.audience = audience;
      return db_->Execute("UPDATE submissions SET settings = ? WHERE id = ?",
                          {DumpJson(wire::ToJson(settings)), id});
    });
  }

  Result<> SetResidency(const std::string& id, const Residency& residency) override {
    return Atomically([&]() -> Result<> {
      JOUST_TRY(AmendFindings(id, [&](Findings& findings) { findings.residency = residency; }));
      // A change of findings alone would not have the servers read Serving() anew.
      return db_->Execute("UPDATE submissions SET stage = stage WHERE id = ?", {id});
    });
  }

  Result<> AmendFindings(const std::string& id,
                         const std::function<void(Findings&)>& amend) override {
    return Atomically([&]() -> Result<> {
      Findings findings = JOUST_TRY(GetSubmission(id)).findings;
      amend(findings);
      return WriteFindings(id, findings);
    });
  }

  Result<> AppendLog(const std::string& id, Level level, const std::string& text) override {
    constexpr size_t kLongestEntry = 16 << 10;  // One may quote a repo's files.
    const std::string kept = text.size() <= kLongestEntry
                                 ? text
                                 : fmt::format("{} [The rest is cut.]", Head(text, kLongestEntry));
    return db_->ExecuteAlone("INSERT INTO log (submission, time, level, text) VALUES (?, ?, ?, ?)",
                             {id, Stored(Now()), kLevelNames[level], kept});
  }

  Result<std::vector<LogEntry>> ReadLog(const std::string& id) override {
    return ReadAll(
        db_->Query("SELECT time, level, text FROM log WHERE submission = ? ORDER BY number", {id}),
        LogEntryFrom);
  }

  Result<> LogWork(const Lease& lease, const std::string& id, Level level,
                   const std::string& text) override {
    return Atomically([&]() -> Result<> {
      JOUST_TRY(jobs_->CheckHeld(lease));
      return AppendLog(id, level, text);
    });
  }

  Result<> SaveFindings(const Lease& lease, const Submission& submission) override {
    return Atomically([&]() -> Result<> {
      JOUST_TRY(jobs_->SaveProgress(lease, submission.progress));
      return AmendFindings(submission.id, [&](Findings& stored) {
        stored.residency = std::exchange(stored, submission.findings).residency;
      });
    });
  }

  Result<> SaveWork(const Lease& lease, const Submission& submission) override {
    const Json reserved = submission.reserved ? wire::ToJson(*submission.reserved) : Json();
    return Atomically([&]() -> Result<> {
      JOUST_TRY(SaveFindings(lease, submission));
      model::Settings settings = submission.settings;
      settings.audience = JOUST_TRY(GetSubmission(submission.id)).settings.audience;
      JOUST_TRY(
          db_->Execute("UPDATE submissions SET stage = ?, reserved = ?, settings = ? WHERE id = ?",
                       {kStageNames[submission.stage], DumpJson(reserved),
                        DumpJson(wire::ToJson(settings)), submission.id}));
      if (submission.stage == Stage::kConvert || submission.settings.is_hosted()) return {};
      return EraseHubToken(submission.id);
    });
  }

  Result<> AddFlagged(const std::string& id, const FlaggedReply& flagged) override {
    return db_->ExecuteAlone(
        "INSERT INTO flagged (submission, conversation, reply, unsafe, label) "
        "VALUES (?, ?, ?, ?, ?)",
        {id, DumpJson(wire::ToJson(flagged.conversation)), flagged.reply, flagged.unsafe,
         flagged.label});
  }

  Result<std::vector<FlaggedReply>> ReadFlagged(const std::string& id,
                                                FlaggedRange range) override {
    return ReadAll(db_->Query(fmt::format("SELECT conversation, reply, unsafe, label FROM flagged "
                                          "WHERE {} ORDER BY unsafe DESC, rowid",
                                          kIsInFlaggedRange),
                              {id, range.count, range.first}),
                   FlaggedFrom);
  }

  Result<> ClearFlagged(const std::string& id, FlaggedRange range) override {
    return db_->ExecuteAlone(fmt::format("DELETE FROM flagged WHERE {}", kIsInFlaggedRange),
                             {id, range.count, range.first});
  }

 private:
  Result<std::vector<Submission>> ReadServing() {
    return ListSubmissions({Status::kDeployed, Status::kProtected});
  }

  // Call these three within Atomically().
  Result<> Announce(const Submission& submission, const StatusChange& change) {
    const std::optional<WebhookEvent> event = EventOf(change);
    if (!event) return {};
    return webhooks_->Announce(*event, submission.developer,
                               {{"submission_id", submission.id},
                                {"model_name", wire::OrNull(submission.settings.model_name)},
                                {"developer", submission.developer},
                                {"status", kStatusNames[change.to]},
                                {"explanation", change.cause}});
  }

  Result<> WriteFindings(const std::string& id, const Findings& findings) {
    return db_->Execute("UPDATE submissions SET findings = ? WHERE id = ?",
                        {DumpJson(wire::ToJson(findings)), id});
  }

  Result<> EraseHubToken(const std::string& id) {
    const auto erased = JOUST_TRY(db_->Query(
        "UPDATE submissions SET hub_token = '' WHERE id = ? AND hub_token != '' RETURNING id",
        {id}));
    if (!erased.empty()) db_->ScrubOnCommit();
    return {};
  }

  std::mutex artifacts_;
  std::unique_ptr<Database> db_;
  Revisions revisions_{*db_};
  Replica<std::vector<Submission>> serving_{revisions_, "serving",
                                            std::bind_front(&SqlStore::ReadServing, this)};
  std::unique_ptr<KeyStore> keys_ = MakeKeyStore(*db_, revisions_);
  std::unique_ptr<JobStore> jobs_ = MakeJobStore(*db_);
  std::unique_ptr<BattleStore> battles_ = MakeBattleStore(*db_);
  std::unique_ptr<VoteStore> votes_ = MakeVoteStore(*db_);
  std::unique_ptr<VoterStore> voters_ = MakeVoterStore(*db_);
  std::unique_ptr<ChampionStore> champions_ = MakeChampionStore(*db_);
  std::unique_ptr<ReplyStore> replies_ = MakeReplyStore(*db_);
  std::unique_ptr<ExperimentStore> experiments_ = MakeExperimentStore(*db_);
  std::unique_ptr<RewardStore> rewards_ = MakeRewardStore(*db_);
  std::unique_ptr<TrialStore> trials_ = MakeTrialStore(*db_);
  std::unique_ptr<TrialTextStore> trial_texts_ = MakeTrialTextStore(*db_);
  std::unique_ptr<BattleSearch> battle_search_ = MakeBattleSearch(*db_);
  std::unique_ptr<CharacterStore> characters_ = MakeCharacterStore(*db_);
  std::unique_ptr<PrivacyStore> privacy_ = MakePrivacyStore(*db_, *trials_, *trial_texts_);
  std::unique_ptr<WebhookStore> webhooks_ = MakeWebhookStore(*db_, *jobs_);
};

}  // namespace
}  // namespace sql

std::unique_ptr<Store> MakeSqlStore(std::unique_ptr<sql::Database> database) {
  return std::make_unique<sql::SqlStore>(std::move(database));
}

}  // namespace joust::control
