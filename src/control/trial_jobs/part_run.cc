#include "control/trial_jobs/part_run.h"

#include <atomic>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/hash.h"

namespace joust::control {
namespace {

// What the trial's log calls a part.
std::string LabelOf(const TrialPart& part) {
  constexpr auto kLabels =
      std::to_array<std::string_view>({"", "The simulated user", "The guard", "The judge"});
  if (part.role != PartRole::kWriter) return std::string(kLabels[std::to_underlying(part.role)]);
  return part.model.settings.model_name;
}

}  // namespace

PartRun::PartRun(const TrialJob& handler, Trial whole, TrialPart own, const Lease& lease,
                 const std::stop_token& stop)
    : with(handler),
      trial(std::move(whole)),
      part(std::move(own)),
      job({std::bind_front(&PartRun::Save, this), std::bind_front(&PartRun::Save, this),
           std::bind_front(&PartRun::AppendLog, this)},
          part.model, lease, stop, handler.options.private_folders),
      is_first(part.phase == FirstPhase(part.role, trial.plan.turns) &&
               part.model.findings.waiting.empty()) {
  part.server = with.options.capacity.scope.server;
  part.progress.done = 0;  // It is counted again from what is stored.
  job.submission.reserved.reset();
}

std::string PartRun::KeyOf(const Json& inputs) const {
  return Sha256(DumpJson(Json::array({trial.owner, trial.plan.reuses ? "" : trial.id, inputs})))
      .substr(0, 32);
}

Result<> PartRun::StartWorker(const WorkerSpec& spec) {
  if (!worker_.name.empty()) return {};
  // It counts against the whole budget. A developer's quota only bounds its size.
  JOUST_TRY(with.options.capacity.CheckAlone({job.submission.id, trial.owner, {spec}}));
  if (const auto obstacle =
          JOUST_TRY(with.reservations.Reserve(job, {job.submission.id, "", {spec}}))) {
    Error waiting = job.Wait("room", *obstacle).error();
    waiting.retry_after = Seconds(10);  // Each try looks through all that is stored.
    return std::unexpected(std::move(waiting));
  }
  job.ShowProgress({"Loading the model", 0, 1});
  worker_ = spec;
  JOUST_TRY(client().Prepare([this] { return job.Stopped(); }));
  for (const std::string& note : with.deployer.Find(spec.name).value_or(WorkerState()).notes) {
    if (part.progress.computed == 0) job.Log(note);
  }
  job.submission.progress.reset();
  since_counted_ = {};
  return job.Save();
}

Attempt<wire::Prediction> PartRun::Predict(const wire::PredictRequest& request) const {
  return Retry<wire::Prediction>(
      [&](const wire::Endpoint& /*worker*/, const net::Cancelled& stopped) {
        return client().Predict(request, timeout(), stopped);
      });
}

ModelClient PartRun::client() const {
  return {with.deployer, worker_, with.options.timeouts.ForStart(job.submission.findings)};
}

Result<> PartRun::InParallel(size_t count, size_t threads,
                             const std::function<Result<>(size_t)>& task) {
  std::atomic<size_t> next = 0;
  Result<> outcome;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      Result<> done = task(index);
      if (done) continue;
      next = count;
      const std::scoped_lock lock(mutex);
      if (outcome) outcome = std::move(done);
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (size_t i = 1; i < std::min(threads, count); ++i) helpers.emplace_back(work);
    work();
  }
  return outcome;
}

void PartRun::CountComputed(size_t items) {
  constexpr Seconds kBetweenSaves{0.5};
  part.progress.done += items;
  part.progress.computed += items;
  part.progress.spent += std::exchange(since_counted_, {}).Elapsed();
  const bool gives_first_rate = part.progress.computed == items;
  if (!gives_first_rate && since_saved_.Elapsed() < kBetweenSaves) return;
  since_saved_ = {};
  std::ignore = job.Save();  // A lost lease stops the job by itself.
}

Result<> PartRun::Save(const Submission& model) {
  part.model = model;
  return with.store.Atomically([&]() -> Result<> {
    JOUST_TRY(with.store.jobs().CheckHeld(job.lease()));
    return with.store.trials().SavePart(part);
  });
}

Result<> PartRun::AppendLog(Level level, const std::string& text) const {
  return with.store.Atomically([&]() -> Result<> {
    JOUST_TRY(with.store.jobs().CheckHeld(job.lease()));
    return with.store.trials().AppendLog(trial.id, level,
                                         fmt::format("{}: {}", LabelOf(part), text));
  });
}

// A background request may stand still for long, so for a local model this only guards against a
// hang.
Seconds PartRun::timeout() const {
  const Timeouts& timeouts = with.options.timeouts;
  constexpr Seconds kForHost{300};
  return job.submission.settings.is_hosted() ? std::max(kForHost, timeouts.ForRequest({}))
                                             : timeouts.ForWarmUp();
}

Result<wire::Endpoint> PartRun::AwaitEndpoint() const {
  return AwaitWorker(with.deployer, with.options.timeouts, job, worker_.name);
}

Result<bool> PartRun::PauseBeforeRetry(const Error& error, int tries, Seconds tried) const {
  constexpr int kMostTries = 4;
  constexpr Seconds kPatienceWithRateLimit{600};
  constexpr Seconds kLongestPause{30};
  const bool worth_another = error.code == Code::kBusy ? tried < kPatienceWithRateLimit
                                                       : error.transient() && tries < kMostTries;
  const Seconds pause = error.retry_after.value_or(tries * Deployer::kTimeToNotice);
  if (worth_another) SleepFor(std::min(pause, kLongestPause), job.stop());
  if (job.Stopped()) return Fail(Code::kCancelled, "The job was stopped.");
  return worth_another;
}

}  // namespace joust::control
