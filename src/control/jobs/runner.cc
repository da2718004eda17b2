#include "control/jobs/runner.h"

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
    for (size_t i = 0; i < queue.slots; ++i) {
      slots_.emplace_back(timing_.heartbeat,
                          std::bind_front(&JobRunner::Drain, this, std::cref(queue)));
    }
  }
}

void JobRunner::Wake() {
  for (Periodic& slot : slots_) slot.Wake();
}

void JobRunner::Drain(const JobQueue& queue, const std::stop_token& shutdown) const {
  while (!shutdown.stop_requested()) {
    const Result<std::optional<Job>> claimed =
        jobs_.Claim(queue.kind, Now(), After(Now(), timing_.lease), queue.subject_prefix);
    LogIfFailed(claimed);
    const std::optional<Job> job = claimed.value_or(std::nullopt);
    if (!job) return;
    const Result<> outcome = RunLeased(queue.handler, *job, shutdown);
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
