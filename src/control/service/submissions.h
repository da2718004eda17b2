#pragma once

#include <functional>

#include "control/pipeline/options.h"
#include "control/store/store.h"
#include "wire/settings.h"

namespace joust::control {

enum class Action : uint8_t { kDeactivate, kRedeploy, kTeardown, kEvaluate, kReevaluate, kCancel };
inline constexpr Names<Action, 6> kActionNames{
    {"deactivate", "redeploy", "teardown", "evaluate", "reevaluate", "cancel"}};

// What users have said of a submission.
struct Reviews {
  std::vector<Reply> replies;  // The latest that got a thumb or a text, newest first.
  Thumbs thumbs;               // On all of its replies.
};

// The request's settings, if the caller may use their sources and their runtime takes them. A
// trained reward model has added its formatter.
Result<model::Settings> AdmitSettings(Store& store, const RuntimePolicy& runtimes,
                                      const Principal& caller, const wire::SubmitRequest& request);

Result<Submission> GetVisible(Store& store, const Viewer& viewer, const std::string& id);

// What developers do with their submissions. Each call changes only the store; `changed` tells the
// pipeline to look at it now. Thread-safe.
class Submissions {
 public:
  Submissions(Store& store, const EvaluationOptions& evaluation, std::function<void()> changed,
              RuntimePolicy runtimes = {}, std::optional<uint64_t> record_quota = {})
      : store_(store),
        evaluation_(evaluation),
        runtimes_(runtimes),
        record_quota_(record_quota),
        changed_(std::move(changed)) {}

  // A model or a blend. Returns its id.
  Result<std::string> Submit(const Principal& caller, const wire::SubmitRequest& request);

  // These are for anyone, so show no more of the result than its public record. A private one is
  // kNotFound, or left out, unless the viewer may see it. No statuses means all, and the oldest
  // comes first.
  Result<Submission> GetVisible(const Viewer& viewer, const std::string& id) {
    return control::GetVisible(store_, viewer, id);
  }
  Result<std::vector<Submission>> ListVisible(const Viewer& viewer,
                                              std::initializer_list<Status> statuses = {});
  // With the private ones, for counts and for admins.
  Result<std::vector<Submission>> ListAll(std::initializer_list<Status> statuses = {}) {
    return store_.ListSubmissions(statuses);
  }
  // For someone who has just voted on it, whoever they are by now.
  Result<std::string> NameOf(const std::string& id);

  const EvaluationOptions& evaluation() const { return evaluation_; }
  const RuntimePolicy& runtimes() const { return runtimes_; }

  // These are for the submission's owner, and for admins.
  Result<Submission> Get(const Principal& caller, const std::string& id);
  Result<std::vector<Submission>> List(const Principal& caller);
  Result<std::vector<LogEntry>> ReadLog(const Principal& caller, const std::string& id);
  Result<std::vector<FlaggedReply>> ReadFlagged(const Principal& caller, const std::string& id);
  Result<Reviews> ReadReviews(const Principal& caller, const std::string& id, size_t limit);
  Result<> SetAudience(const Principal& caller, const std::string& id,
                       const model::Audience& audience);
  // Returns the new status. An action that has already had its effect succeeds and does nothing.
  Result<Status> Act(const Principal& caller, const std::string& id, Action action);
  Result<> Delete(const Principal& caller, const std::string& id);  // See CanBeDeleted().

 private:
  Result<> CheckRecordQuota(const Principal& caller);
  Result<> CheckMember(const Principal& caller, const std::string& id);
  Result<> CheckBlendHidesMembers(const model::Settings& blend);
  Result<> Apply(const Principal& caller, const Submission& submission, Action action);
  Result<> Evaluate(const Principal& caller, const Submission& submission, bool anew);
  Result<> CancelEvaluation(const Principal& caller, const Submission& submission);

  Store& store_;
  const EvaluationOptions& evaluation_;
  RuntimePolicy runtimes_;
  std::optional<uint64_t> record_quota_;  // As QuotaOptions has it.
  std::function<void()> changed_;
};

}  // namespace joust::control
