// One run of a trial's job, and the work of each kind of part. For this folder only.
#pragma once

#include <mutex>

#include "control/trial_jobs/trial_job.h"

namespace joust::control {

// A failure of the outer Result ends the run. One of the inner is that of a single request.
template <typename T>
using Attempt = Result<Result<T>>;

class PartRun {
 public:
  PartRun(const TrialJob& handler, Trial whole, TrialPart own, const Lease& lease,
          const std::stop_token& stop);
  PartRun(const PartRun&) = delete;

  TrialTextStore& texts() const { return with.store.trial_texts(); }
  // A digest of all that a result depends on. One owner's results are never found by another.
  std::string KeyOf(const Json& inputs) const;

  // Reserves room for the worker and waits until it is ready, unless that has been done. So a run
  // that finds all its results stored loads no model.
  Result<> StartWorker(const WorkerSpec& spec);

  // Sends a request to that worker. It waits out a rate limit and a restart. Thread-safe.
  template <typename T, typename Request>
  Attempt<T> Send(Result<T> (*send)(const wire::Endpoint&, const Request&, Seconds,
                                    const net::Cancelled&),
                  const Request& request) const {
    return Retry<T>([&](const wire::Endpoint& worker, const net::Cancelled& stopped) {
      return send(worker, request, timeout(), stopped);
    });
  }
  // Likewise, with the model's adapter and reward model.
  Attempt<wire::Prediction> Predict(const wire::PredictRequest& request) const;

  // Calls `task` with 0 to `count` - 1, on so many threads, until one call fails. Tasks change
  // `part` and use `job` only while they hold `mutex`.
  Result<> InParallel(size_t count, size_t threads, const std::function<Result<>(size_t)>& task);

  // Adds to the progress, which is stored now and then.
  void CountComputed(size_t items);

  const TrialJob& with;
  const Trial trial;
  TrialPart part;  // Its model is the job's submission while this runs.
  SubmissionJob job;
  // It is neither a later turn nor a try after a wait, when all has been said of the model.
  const bool is_first;
  std::mutex mutex;

 private:
  template <typename T>
  Attempt<T> Retry(
      const std::function<Result<T>(const wire::Endpoint&, const net::Cancelled&)>& send) const {
    const Stopwatch tried;
    for (int tries = 1;; ++tries) {
      const wire::Endpoint worker = JOUST_TRY(AwaitEndpoint());
      Result<T> result = send(worker, [this] { return job.Stopped(); });
      if (result) return result;
      if (!JOUST_TRY(PauseBeforeRetry(result.error(), tries, tried.Elapsed()))) {
        return Attempt<T>(std::in_place, std::move(result));
      }
    }
  }

  ModelClient client() const;
  Result<> Save(const Submission& model);
  Result<> AppendLog(Level level, const std::string& text) const;
  Seconds timeout() const;
  Result<wire::Endpoint> AwaitEndpoint() const;
  Result<bool> PauseBeforeRetry(const Error& error, int tries, Seconds tried) const;

  WorkerSpec worker_;  // Once it has been started.
  Stopwatch since_counted_;
  Stopwatch since_saved_;
};

// These convert the part's model, unless that has been done, and leave it in the job's findings.
Result<> ProvideWriter(PartRun& run);  // Or the simulated user, or a hosted judge.
Result<WorkerSpec> ProvideGuard(PartRun& run);
Result<WorkerSpec> ProvideJudge(PartRun& run);

Result<> WriteMessages(PartRun& run);  // The present turn, of the contenders or of the user.
Result<> GuardReplies(PartRun& run);
Result<> JudgeReplies(PartRun& run);

}  // namespace joust::control
