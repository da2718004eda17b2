#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <stop_token>
#include <vector>

#include "base/periodic.h"
#include "control/store/job_store.h"

namespace joust::control {

// Does a job, or goes on with it. It may be called again for the same job, on any server, so it
// must save its work under the job's lease as it goes. `stop` comes when the server is stopping or
// the lease is lost.
//
// Success ends the job. After an error the job runs again: once its `retry_after` has passed, as
// soon as the database is back from an outage, or else after a pause. To give up, a handler stores
// the failure with the job's subject, and succeeds.
using JobHandler = std::function<Result<>(const Job& job, const std::stop_token& stop)>;

struct JobQueue {
  JobKind kind = JobKind::kDeployment;
  size_t slots = 1;  // Jobs of this kind that this server runs at once.
  JobHandler handler;
  std::string subject_prefix;  // If it is set, other jobs are left to other servers.
  // One more slot, for an owner who has no job running while long jobs of others hold all the rest.
  bool has_spare_slot = false;
};

struct JobTiming {
  Seconds lease{15};     // So long after a server has died, another takes over its job.
  Seconds heartbeat{1};  // Between renewals of a lease, and between looks at an empty queue.
  Seconds long_job{10};  // From this age on, a job lets others use the spare slot.
};

// Claims jobs and runs them, each on a thread of its own, from its construction on. Its destruction
// stops them and leaves them in the queue, for any server to resume at once. Thread-safe.
class JobRunner {
 public:
  // `jobs` must outlive it. `after_job` is called on a job's thread whenever its run has ended.
  JobRunner(JobStore& jobs, std::vector<JobQueue> queues, std::function<void()> after_job,
            JobTiming timing = {});

  void Wake();  // Has the idle slots look for a job now.

 private:
  void Drain(const JobQueue& queue, bool is_spare, const std::stop_token& shutdown);
  bool IsHeldByLongJobs(const JobQueue& queue);
  Result<> RunLeased(const JobHandler& handler, const Job& job,
                     const std::stop_token& shutdown) const;
  Result<> Settle(const Job& job, const Result<>& outcome, const std::stop_token& shutdown) const;

  JobStore& jobs_;
  std::vector<JobQueue> queues_;
  std::function<void()> after_job_;
  JobTiming timing_;
  std::mutex mutex_;
  std::list<std::pair<const JobQueue*, Stopwatch>> running_;  // Guarded by mutex_.
  std::list<Periodic> slots_;
};

}  // namespace joust::control
