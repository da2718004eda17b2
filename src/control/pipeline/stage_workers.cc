#include "control/pipeline/stage_workers.h"

#include "control/pipeline/residency.h"

namespace joust::control {

Result<std::optional<std::string>> Reservations::Reserve(SubmissionJob& job,
                                                         const Allocation& wanted) const {
  JOUST_TRY(capacity.CheckAlone(wanted));
  std::optional<std::string> obstacle;
  JOUST_TRY(store.Atomically([&]() -> Result<> {
    std::vector all{wanted};
    if (IsServing(job.submission.status))
      all.push_back(JOUST_TRY(AllocationOf(store, capacity, job.submission)));
    obstacle = JOUST_TRY(MakeRoom(store, capacity, all));
    if (obstacle) return {};
    job.submission.reserved = wanted.workers.front();
    job.submission.findings.waiting.clear();
    return job.Save();
  }));
  if (!obstacle) on_reserved();
  return obstacle;
}

Result<std::optional<std::string>> Reservations::Load(SubmissionJob& job) const {
  std::optional<std::string> obstacle;
  JOUST_TRY(store.Atomically([&]() -> Result<> {
    const Allocation own = JOUST_TRY(AllocationOf(store, capacity, job.submission));
    if (!JOUST_TRY(store.GetSubmission(own.submission_id)).findings.residency.unloaded) return {};
    obstacle = JOUST_TRY(MakeRoom(store, capacity, {&own, 1}));
    if (obstacle) return {};
    job.submission.findings.waiting.clear();  // One that waits may be unloaded.
    return job.SaveFindings();
  }));
  return obstacle;
}

Result<wire::Endpoint> AwaitWorker(Deployer& deployer, const Timeouts& timeouts,
                                   const SubmissionJob& job, const std::string& name) {
  return deployer.Await(name, timeouts.ForStart(job.submission.findings),
                        [&] { return job.Stopped(); });
}

ModelClient ClientOf(Deployer& deployer, const Timeouts& timeouts, const Submission& submission) {
  return {deployer, SpecFor(submission.findings.weights), timeouts.ForStart(submission.findings)};
}

}  // namespace joust::control
