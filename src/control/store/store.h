// All of the server's state.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "control/store/battle_search.h"
#include "control/store/battle_store.h"
#include "control/store/champion_store.h"
#include "control/store/character_store.h"
#include "control/store/experiment_store.h"
#include "control/store/job_store.h"
#include "control/store/key_store.h"
#include "control/store/outage.h"
#include "control/store/privacy_store.h"
#include "control/store/reply_store.h"
#include "control/store/reward_store.h"
#include "control/store/trial_store.h"
#include "control/store/vote_store.h"
#include "control/store/voter_store.h"
#include "control/store/webhook_store.h"
#include "control/submission/submission.h"

namespace joust::control {

struct StatusChange {
  std::string id;
  Status from = Status::kPending;
  Status to = Status::kPending;
  std::string cause;           // Whole sentences, for the log.
  std::optional<Lease> lease;  // If set, it must still be held.
  Stage stage = Stage::kDone;  // What is left to do, unless it becomes pending.
  bool retires = false;        // It has lost in the arena.
};

// Thread-safe, and other servers may be using the same one. Each call takes effect whole or not at
// all, and is durable once it has returned. Any call can fail with an outage.
class Store {
 public:
  virtual ~Store() = default;

  // Makes one transaction of this thread's calls in `work`, and undoes them all if it fails.
  // Submissions and experiments stay as it has read them: whoever would change one waits, on every
  // server, as does any other call of this.
  virtual Result<> Atomically(const std::function<Result<>()>& work) = 0;
  // One transaction likewise, but nobody need wait for it. It is for battles and replies.
  virtual Result<> Together(const std::function<Result<>()>& work) = 0;
  // Only other calls of this wait for `work`, on every server, so it may be slow. An artifact that
  // a submission starts to name in here is safe from a removal that looks and acts in here.
  virtual Result<> WithArtifactLock(const std::function<Result<>()>& work) = 0;

  virtual KeyStore& keys() = 0;
  virtual JobStore& jobs() = 0;
  virtual BattleStore& battles() = 0;
  virtual VoteStore& votes() = 0;
  virtual VoterStore& voters() = 0;
  virtual ChampionStore& champions() = 0;
  virtual ReplyStore& replies() = 0;
  virtual ExperimentStore& experiments() = 0;
  virtual RewardStore& rewards() = 0;
  virtual TrialStore& trials() = 0;
  virtual TrialTextStore& trial_texts() = 0;
  virtual BattleSearch& battle_search() = 0;
  virtual CharacterStore& characters() = 0;
  virtual PrivacyStore& privacy() = 0;
  virtual WebhookStore& webhooks() = 0;

  virtual Result<std::string> Salt() = 0;  // Random, secret, and the same for ever.
  virtual Result<> CheckWritable() = 0;    // It commits a change that means nothing.

  // Stores a pending submission under the next id for `stem`, queues its deployment, and returns
  // that id.
  virtual Result<std::string> AddSubmission(const std::string& stem, const Submission& draft) = 0;
  // Only for one that has never served. Nothing of it is left but its id, which is not given out
  // again.
  virtual Result<> DeleteSubmission(const std::string& id) = 0;
  // What the developer's submissions add to the listings, with a little for each deleted one.
  virtual Result<uint64_t> RecordBytesOf(const std::string& developer) = 0;
  virtual Result<Submission> GetSubmission(const std::string& id) = 0;  // Or kNotFound.

  // Oldest first. No statuses means all.
  virtual Result<std::vector<Submission>> ListSubmissions(
      std::initializer_list<Status> statuses) = 0;
  // The deployed and the protected, likewise. It is cheap enough to call in every request, and
  // for that may lack the progress and the measurements of a stage that is under way.
  Result<std::shared_ptr<const std::vector<Submission>>> Serving() { return ServingSince({}); }
  // The same, with every change made before `since` was started. If any thread has checked a key
  // after that, it costs no query.
  virtual Result<std::shared_ptr<const std::vector<Submission>>> ServingSince(
      const Stopwatch& since) = 0;
  virtual Result<std::vector<Submission>> InactiveSince(Time time) = 0;  // Or since earlier.
  // The ids of those that are inactive as they have lost in the arena, at `time` or later.
  virtual Result<std::vector<std::string>> RetiredSince(Time time) = 0;
  // Those that submissions name, but for the failed and the torn down, and those of recent trials.
  virtual Result<std::set<std::string>> ArtifactsInUse() = 0;
  // The blends that name it, but for those that have failed or are torn down.
  virtual Result<std::vector<std::string>> BlendsOf(const std::string& id) = 0;

  // Compare-and-set, through CheckTransition(); kConflict if it loses. Logs the change with its
  // cause, sets the stage, tells the webhooks, and erases the Hub token unless a download may still
  // need it.
  virtual Result<> ChangeStatus(const StatusChange& change) = 0;
  // Cancels the submission's job, frees its reserved worker, and queues the job that runs `stage`.
  // None does for kDone.
  virtual Result<> SetStage(const std::string& id, Stage stage) = 0;

  virtual Result<> SetAudience(const std::string& id, const model::Audience& audience) = 0;

  // Any change of its status undoes it.
  virtual Result<> SetResidency(const std::string& id, const Residency& residency) = 0;

  // A job that is running may save its own findings over the change.
  virtual Result<> AmendFindings(const std::string& id,
                                 const std::function<void(Findings&)>& amend) = 0;

  virtual Result<> AppendLog(const std::string& id, Level level, const std::string& text) = 0;
  virtual Result<std::vector<LogEntry>> ReadLog(const std::string& id) = 0;

  // These are for a submission's job, and fail with kConflict once its lease is void.
  virtual Result<> LogWork(const Lease& lease, const std::string& id, Level level,
                           const std::string& text) = 0;
  // Saves its findings and its progress. Unlike SaveWork(), this has no server read Serving() anew.
  virtual Result<> SaveFindings(const Lease& lease, const Submission& submission) = 0;
  // Saves its settings but for their audience, and its stage and reserved worker too. Once it is
  // past the convert stage, this erases the Hub token.
  virtual Result<> SaveWork(const Lease& lease, const Submission& submission) = 0;

  virtual Result<> AddFlagged(const std::string& id, const FlaggedReply& flagged) = 0;
  virtual Result<std::vector<FlaggedReply>> ReadFlagged(
      const std::string& id, FlaggedRange range = {}) = 0;  // Worst first.
  virtual Result<> ClearFlagged(const std::string& id, FlaggedRange range = {}) = 0;
};

}  // namespace joust::control
