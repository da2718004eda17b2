#pragma once

#include <optional>
#include <string>

#include "base/clock.h"
#include "base/names.h"
#include "base/progress.h"
#include "base/result.h"

namespace joust::control {

// Each kind is a queue with slots of its own, so minutes of scoring never hold up a deployment.
enum class JobKind : uint8_t { kDeployment, kEvaluation, kTrial, kWebhook, kRepair };
inline constexpr Names<JobKind, 5> kJobKindNames{
    {"deployment", "evaluation", "trial", "webhook", "repair"}};

// The right to work on a job. It is void once the job has been claimed again, released, finished or
// cancelled.
struct Lease {
  std::string token;
};

// Background work that is still to be done. What it has achieved so far is stored with its subject,
// from where the next run goes on.
struct Job {
  JobKind kind = JobKind::kDeployment;
  std::string subject;  // What it works on, such as a submission's id.
  std::string owner;    // Whose turn it takes.
  Time requested;
  std::optional<Progress> progress;  // The last that was saved, by this run or an earlier one.
  Lease lease;                       // Set by Claim().
};

// The part of the Store that holds the queues of jobs. A subject has at most one job of each kind.
class JobStore {
 public:
  virtual ~JobStore() = default;

  // Does nothing if the subject has such a job already. Call it in the transaction that creates the
  // need, so that neither is stored without the other.
  virtual Result<> Enqueue(JobKind kind, const std::string& subject, const std::string& owner,
                           Time now) = 0;
  // Removes the job, if there is one. Whoever is running it finds their lease void.
  virtual Result<> Cancel(JobKind kind, const std::string& subject, Time now) = 0;

  // Leases the next job that nobody holds at `now`. Owners take turns: first is the one with the
  // fewest jobs running, and of those the one who has waited longest since their request or their
  // last job's end. An owner's own jobs go by time of request. Only subjects that start with
  // `prefix` are looked at, and only owners with at most `most_running` jobs running.
  virtual Result<std::optional<Job>> Claim(JobKind kind, Time now, Time until,
                                           std::string_view prefix, int64_t most_running) = 0;
  Result<std::optional<Job>> Claim(JobKind kind, Time now, Time until) {
    return Claim(kind, now, until, "", INT64_MAX);
  }

  // These fail with kConflict once the lease is void.
  virtual Result<> CheckHeld(const Lease& lease) = 0;
  virtual Result<> Renew(const Lease& lease, Time until) = 0;
  virtual Result<> SaveProgress(const Lease& lease, const std::optional<Progress>& progress) = 0;
  // Gives the job back, to be claimed from `available` on. It keeps its place in the queue.
  virtual Result<> Release(const Lease& lease, Time available) = 0;
  virtual Result<> Finish(const Lease& lease, Time now) = 0;

  // Lets every job be claimed at once. It is for a server that knows that it is the only one.
  virtual Result<> ExpireLeases() = 0;
};

}  // namespace joust::control
