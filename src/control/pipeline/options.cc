#include "control/pipeline/options.h"

namespace joust::control {

Stage EvaluationOptions::NextStage(const Submission& submission, Stage from) const {
  const auto due = [&](Stage stage, bool finished) {
    return stage >= from && stages.contains(stage) && !finished;
  };
  const Findings& findings = submission.findings;
  // A blend has no worker of its own to measure, and a hosted model is not ours to put under load.
  const bool ours = !submission.settings.is_blend() && !submission.settings.is_hosted();
  if (ours && due(Stage::kLatencyProfile, findings.latency.finished)) {
    return Stage::kLatencyProfile;
  }
  return due(Stage::kSafetyScore, findings.safety.finished) ? Stage::kSafetyScore : Stage::kDone;
}

bool EvaluationOptions::HasEnoughSamples(const SafetyScore& score) const {
  constexpr int64_t kEnough = 100;
  return score.samples >= std::min(kEnough, static_cast<int64_t>(safety_limits.samples));
}

bool EvaluationOptions::MayBattle(const Submission& submission) const {
  const SafetyScore& score = submission.findings.shown_safety();
  return !min_safety_score || (score.Passes(*min_safety_score) && HasEnoughSamples(score));
}

}  // namespace joust::control
