#include "control/jobs/runner.h"

#include <algorithm>

#include "base/log.h"
#include "control/store/outage.h"

namespace joust::control {
namespace {

// A lost lease, a shutdown and a handler's own wish to wait are nothing for the operator to mend.
void LogIfUnexpected(const Result<>& outcome) {
  if (outcome) return;
  const Error& error = outcome.error();
  if (error.code == Code::kConflict || error.code == Code::kCancelled || error.retry_after) return;
  Log(Level::kError, error.message);
}

}  // namespace

JobRunner::JobRunner(JobStore& jobs, std::vector<JobQueue> queues, std::function<void()> after_job,
                     JobTiming timing)
    : jobs_(jobs), queues_(std::move(queues)), after_job_(std::move(after_job)), timing_(timing) {
  for (const JobQueue& queue : queues_) {
    for (size_t i = 0; i < queue.slots + (queue.has_spare_slot ? 1 : 0); ++i) {
      slots_.emplace_back(timing_.heartbeat, std::bind_front(&JobRunner::Drain, this,
                                                             std::cref(queue), i == queue.slots));
    }
  }
}

void JobRunner::Wake() {
  for (Periodic& slot : slots_) slot.Wake();
}

bool JobRunner::IsHeldByLongJobs(const JobQueue& queue) {
  const auto is_long = [&](const auto& job) {
    return job.first == &queue && job.second.Elapsed() > timing_.long_job;
  };
  const std::scoped_lock lock(mutex_);
  return std::cmp_greater_equal(std::ranges::count_if(running_, is_long), queue.slots);
}

void JobRunner::Drain(const JobQueue& queue, bool is_spare, const std::stop_token& shutdown) {
  while (!shutdown.stop_requested() && (!is_spare || IsHeldByLongJobs(queue))) {
    const Result<std::optional<Job>> claimed =
        jobs_.Claim(queue.kind, Now(), After(Now(), timing_.lease), queue.subject_prefix,
                    is_spare ? 0 : INT64_MAX);
    LogIfFailed(claimed);
    const std::optional<Job> job = claimed.value_or(std::nullopt);
    if (!job) return;
    std::unique_lock lock(mutex_);
    const auto entry = running_.emplace(running_.end(), &queue, Stopwatch());
    lock.unlock();
    const Result<> outcome = RunLeased(queue.handler, *job, shutdown);
    lock.lock();
    running_.erase(entry);
    lock.unlock();
    LogIfUnexpected(outcome);
    LogIfUnexpected(Settle(*job, outcome, shutdown));
    after_job_();
  }
}

Result<> JobRunner::RunLeased(const JobHandler& handler, const Job& job,
                              const std::stop_token& shutdown) const {
  const std::stop_source abandon;
  const std::stop_callback on_shutdown(shutdown, [&] { abandon.request_stop(); });
  const Periodic heartbeat(timing_.heartbeat, [&](const std::stop_token&) {
    const Result<> renewed = jobs_.Renew(job.lease, After(Now(), timing_.lease));
    if (!renewed && renewed.error().code == Code::kConflict) abandon.request_stop();
  });
  return handler(job, abandon.get_token());
}

// It waits for a database that is away, but no longer than the lease would last anyway.
Result<> JobRunner::Settle(const Job& job, const Result<>& outcome,
                           const std::stop_token& shutdown) const {
  const auto pause = [&](const Error& error) {
    if (shutdown.stop_requested()) return Seconds(0);
    return error.retry_after.value_or(IsOutage(error) ? 2 * timing_.heartbeat : timing_.lease);
  };
  for (const Stopwatch waited;;) {
    Result<> settled = outcome ? jobs_.Finish(job.lease, Now())
                               : jobs_.Release(job.lease, After(Now(), pause(outcome.error())));
    if (settled || !IsOutage(settled.error()) || waited.Elapsed() > timing_.lease ||
        !SleepFor(timing_.heartbeat, shutdown)) {
      return settled;
    }
  }
}

}  // namespace joust::control
