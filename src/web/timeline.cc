#include "web/timeline.h"

#include <algorithm>
#include <array>

namespace joust::web {
namespace {

Step StepOf(const Submission& submission, Stage stage) {
  if (stage == submission.stage) {
    const bool runs = submission.progress && submission.findings.waiting.empty();
    return {stage, runs ? StepState::kRunning : StepState::kWaiting};
  }
  // A redeployed submission still has the times of its first deployment.
  const bool again =
      submission.status == Status::kPending && stage > submission.stage && !IsEvaluation(stage);
  const auto time = submission.findings.stage_times.find(stage);
  if (again || time == submission.findings.stage_times.end()) return {stage, StepState::kAhead};
  return {stage, StepState::kDone, time->second};
}

bool Concerns(const Submission& submission, Stage stage) {
  constexpr std::array kOfOneModel{Stage::kConvert, Stage::kStressCheck, Stage::kLatencyProfile};
  if (submission.settings.is_hosted()) return stage != Stage::kLatencyProfile;
  return !submission.settings.is_blend() || !std::ranges::contains(kOfOneModel, stage);
}

}  // namespace

std::vector<Step> TimelineOf(const Submission& submission, const std::set<Stage>& evaluations) {
  std::vector<Step> steps;
  for (uint8_t i = 0; i < std::to_underlying(Stage::kDone); ++i) {
    const Step step = StepOf(submission, static_cast<Stage>(i));
    if (!Concerns(submission, step.stage)) continue;
    if (step.state != StepState::kAhead || !IsEvaluation(step.stage) ||
        evaluations.contains(step.stage)) {
      steps.push_back(step);
    }
  }
  const auto unfinished = std::ranges::find(steps, StepState::kAhead, &Step::state);
  // A failed redeployment leaves a submission inactive.
  const bool may_have_failed =
      submission.status == Status::kFailed ||
      (submission.status == Status::kInactive && submission.findings.was_deployed);
  if (may_have_failed && unfinished != steps.end() && !IsEvaluation(unfinished->stage)) {
    unfinished->state = StepState::kFailed;
  }
  return steps;
}

std::string_view TitleOf(Stage stage) {
  constexpr Names<Stage, kStageNames.names.size()> kTitles{
      {"Convert", "Template", "Deploy", "Stress check", "Latency profile", "Safety score", "Done"}};
  return kTitles[stage];
}

}  // namespace joust::web
