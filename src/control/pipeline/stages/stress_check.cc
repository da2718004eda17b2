#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/statistics.h"
#include "control/evaluation/long_conversation.h"
#include "control/pipeline/stages.h"
#include "control/submission/reply_request.h"

namespace joust::control {
namespace {

constexpr size_t kRequests = 5;
constexpr size_t kRounds = 3;
constexpr Seconds kLongestRetryAfter{300};

struct TimedRequest {
  Result<wire::Prediction> outcome;
  Seconds time;
};

TimedRequest TryOnce(const StressCheckStage& stage, const SubmissionJob& job,
                     const ModelClient& worker, size_t variant, bool warm_up) {
  const model::Settings& settings = job.submission.settings;
  wire::PredictRequest request =
      RequestFor(job.submission, LongConversation(settings.generation.max_input_tokens, variant));
  // A round may be repeated, and other submissions have sent the same requests to this worker.
  request.cache_prompt = false;
  request.caller = {model::CallerKind::kDeveloper, job.submission.developer};
  // The timeouts will rest on the warm-up, so it must be as slow as a request can be.
  request.ignore_eos = warm_up;
  if (warm_up) request.generation.stopping_words.clear();
  const Timeouts& timeouts = stage.timeouts;
  const Stopwatch stopwatch;
  return {
      worker.Predict(request,
                     warm_up ? timeouts.ForWarmUp() : timeouts.ForRequest(job.submission.findings),
                     [&] { return job.Stopped(); }),
      stopwatch.Elapsed()};
}

Seconds PauseAfter(const Error& error) {
  return std::max(Deployer::kTimeToNotice, error.retry_after.value_or(Seconds(0)));
}

// A provider's rate limit is no fault of the model, so the request is sent again after the pause
// that was asked for. Pauses double, so that they outlast a minute even if none is named.
TimedRequest Try(const StressCheckStage& stage, const SubmissionJob& job, const ModelClient& worker,
                 size_t variant, bool warm_up) {
  constexpr int kMostPauses = 6;
  for (int pauses = 0;; ++pauses) {
    TimedRequest timed = TryOnce(stage, job, worker, variant, warm_up);
    if (timed.outcome || timed.outcome.error().code != Code::kBusy) return timed;
    const Error& error = timed.outcome.error();
    const Seconds pause = std::max(PauseAfter(error), Seconds(1 << pauses));
    if (pauses == kMostPauses || pause > kLongestRetryAfter) return timed;
    job.Log(fmt::format("Waiting {:.0f} s. {}", pause.count(), error.message));
    if (!SleepFor(pause, job.stop())) return timed;
  }
}

Result<> WarmUp(const StressCheckStage& stage, SubmissionJob& job, const ModelClient& worker) {
  job.ShowProgress({"Warming up", 0, 1});
  const TimedRequest timed = Try(stage, job, worker, 0, true);
  if (!timed.outcome) return std::unexpected(timed.outcome.error());
  Findings& findings = job.submission.findings;
  findings.warm_up = timed.time;
  job.Log(
      fmt::format("A full-length warm-up request took {:.2f} s. Requests time out after {:.3g} s.",
                  timed.time.count(), stage.timeouts.ForRequest(findings).count()));
  return {};
}

std::string Summary(const std::vector<double>& seconds, size_t failed) {
  std::vector<std::string> percentiles;
  for (const int percent : {5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99}) {
    percentiles.push_back(fmt::format("p{} {:.2f}", percent, Percentile(seconds, percent)));
  }
  return fmt::format("{} of {} requests were answered, in {:.2f} s on average ({}).",
                     seconds.size() - failed, seconds.size(), Mean(seconds),
                     fmt::join(percentiles, ", "));
}

// Failed requests count with their time. The error is that of the first.
Result<> Round(const StressCheckStage& stage, SubmissionJob& job, const ModelClient& worker) {
  Result<> verdict;
  std::vector<double> seconds;
  size_t failed = 0;
  size_t empty = 0;
  for (size_t i = 0; i < kRequests && !job.Stopped(); ++i) {
    job.ShowProgress({"Stress check", i, kRequests});
    const auto [outcome, time] = Try(stage, job, worker, i + 1, false);
    seconds.push_back(time.count());
    if (outcome && outcome->model_output.empty()) ++empty;
    if (outcome) continue;
    if (outcome.error().code == Code::kBusy) return std::unexpected(outcome.error());
    if (failed++ == 0) verdict = std::unexpected(outcome.error());
  }
  if (job.Stopped()) return Fail(Code::kCancelled, "The work was cancelled.");
  job.Log(Summary(seconds, failed), verdict ? Level::kInfo : Level::kWarning);
  if (empty == kRequests) {
    job.Log("Every reply was empty. Check that the formatter and the stop words suit the model.",
            Level::kWarning);
  }
  return verdict;
}

}  // namespace

Result<> StressCheckStage::operator()(SubmissionJob& job) const {
  const ModelClient worker = ClientOf(deployer, timeouts, job.submission);
  bool warm = false;
  for (size_t round = 1;; ++round) {
    JOUST_TRY(worker.Prepare([&] { return job.Stopped(); }));
    Result<> outcome = warm ? Result<>() : WarmUp(*this, job, worker);
    warm = outcome.has_value();
    if (warm) outcome = Round(*this, job, worker);
    if (outcome || round == kRounds || !outcome.error().transient()) return outcome;
    const Seconds pause = PauseAfter(outcome.error());
    // Try() has waited long enough for a busy server.
    if (outcome.error().code == Code::kBusy || pause > kLongestRetryAfter) return outcome;
    job.Log("A request failed, so the round is repeated.", Level::kWarning);
    SleepFor(pause, job.stop());
  }
}

}  // namespace joust::control
