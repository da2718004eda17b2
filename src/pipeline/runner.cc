#include "pipeline/runner.h"

#include <array>

#include "base/text.h"

namespace joust {
namespace {

constexpr Seconds kLeaseTime{15};
constexpr Seconds kRenewEvery{1};

// In the order of Stage.
constexpr std::array kStages{ConvertStage, TemplateStage, DeployStage, StressCheckStage};

std::string Spoken(Stage stage) { return ReplaceAll(kStageNames[stage], "_", " "); }

Result<> RunStages(Work& work) {
  Submission& submission = work.submission;
  if (submission.progress) {
    work.Say(
        fmt::format("The {} stage was interrupted, and starts again.", Spoken(submission.stage)));
  }
  while (true) {
    const Stage stage = submission.stage;
    submission.progress = Progress{"Starting the " + Spoken(stage) + " stage", 0, 1};
    JOUST_TRY(work.Save());
    const Stopwatch stopwatch;
    JOUST_TRY(kStages[std::to_underlying(stage)](work));
    const Seconds time = submission.findings.stage_times[stage] = stopwatch.Elapsed();
    work.Say(fmt::format("The {} stage took {:.2f} s.", Spoken(stage), time.count()));
    const size_t next = std::to_underlying(stage) + 1;
    if (next == kStages.size()) break;
    submission.stage = static_cast<Stage>(next);
  }
  submission.findings.was_deployed = true;
  return work.Save();
}

StatusChange Conclude(const Work& work, const Result<>& outcome) {
  const Submission& submission = work.submission;
  StatusChange change{submission.id, Status::kPending, Status::kDeployed, "Every stage has passed.",
                      work.lease.number};
  if (!outcome) {
    // A model that has served before keeps its files and can be tried again.
    change.to = submission.findings.was_deployed ? Status::kInactive : Status::kFailed;
    change.cause =
        fmt::format("The {} stage failed. {}", Spoken(submission.stage), outcome.error().message);
  }
  return change;
}

}  // namespace

Runner::Runner(Workshop shop) : shop_(std::move(shop)) {
  for (size_t i = 0; i < shop_.options.slots; ++i) {
    slots_.emplace_back(Seconds(1), std::bind_front(&Runner::Serve, this));
  }
}

void Runner::Wake() {
  for (Periodic& slot : slots_) slot.Wake();
}

void Runner::Serve(const std::stop_token& stop) const {
  while (!stop.stop_requested()) {
    Result<std::optional<Claim>> claimed =
        shop_.store.ClaimPending(Now(), After(Now(), kLeaseTime));
    LogIfFailed(claimed);
    std::optional<Claim> claim = std::move(claimed).value_or(std::nullopt);
    if (!claim) return;
    LogIfFailed(Process(*std::move(claim), stop));
  }
}

Result<> Runner::Process(Claim claim, const std::stop_token& stop) const {
  const std::stop_source abandon;
  const std::stop_callback on_shutdown(stop, [&] { abandon.request_stop(); });
  const Periodic heartbeat(kRenewEvery, [&](const std::stop_token&) {
    const Result<> renewed = shop_.store.Renew(claim.lease, After(Now(), kLeaseTime));
    if (!renewed && renewed.error().code == Code::kConflict) abandon.request_stop();
  });

  Work work{shop_, std::move(claim.submission), claim.lease, abandon.get_token()};
  const Result<> outcome = RunStages(work);
  if (abandon.stop_requested() || (!outcome && outcome.error().code == Code::kConflict)) return {};
  const StatusChange change = Conclude(work, outcome);
  JOUST_TRY(shop_.store.ChangeStatus(change));
  Log(Level::kInfo, fmt::format("{} is {}. {}", change.id, kStatusNames[change.to], change.cause));
  shop_.reconciler.Wake();
  return {};
}

}  // namespace joust
