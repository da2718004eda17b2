#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/field.h"
#include "base/log.h"
#include "base/progress.h"
#include "control/submission/latency_profile.h"
#include "control/submission/principal.h"
#include "control/submission/safety_score.h"
#include "control/submission/worker_spec.h"
#include "model/quantization_cost.h"
#include "model/settings.h"

namespace joust::control {

enum class Status : uint8_t { kPending, kDeployed, kFailed, kInactive, kProtected, kTorndown };
inline constexpr Names<Status, 6> kStatusNames{
    {"pending", "deployed", "failed", "inactive", "protected", "torndown"}};

// In order: the steps from pending to deployed, then the evaluation, which runs in the background
// while the submission serves.
enum class Stage : uint8_t {
  kConvert,
  kTemplate,
  kDeploy,
  kStressCheck,
  kLatencyProfile,
  kSafetyScore,
  kDone,
};
inline constexpr Names<Stage, 7> kStageNames{
    {"convert", "template", "deploy", "stress_check", "latency_profile", "safety_score", "done"}};

inline bool IsEvaluation(Stage stage) {
  return stage == Stage::kLatencyProfile || stage == Stage::kSafetyScore;
}

// Where a deployed submission stands while models take turns in memory. Times are in milliseconds
// since the epoch.
struct Residency {
  bool unloaded = false;
  bool wanted = false;  // Someone is waiting for it to be loaded.
  int64_t since = 0;
  int64_t kept_until = 0;  // It is not unloaded before.

  bool operator==(const Residency&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({.key = "unloaded", .omit_if_zero = true}, self.unloaded);
    visit({.key = "wanted", .omit_if_zero = true}, self.wanted);
    visit({.key = "resident_since", .omit_if_zero = true}, self.since);
    visit({.key = "kept_until", .omit_if_zero = true}, self.kept_until);
  }
};

// What the pipeline has found out so far.
struct Findings {
  model::ModelFacts model;
  model::ModelFacts reward;
  Weights weights;
  std::optional<model::QuantizationCost> quantization_cost;
  Seconds warm_up{0};  // The time of one full-length request.
  std::map<Stage, Seconds> stage_times;
  bool was_deployed = false;
  LatencyProfile latency;
  SafetyScore safety;
  model::ModelFacts guard;
  std::string guard_artifact;
  std::string waiting;  // Why the present stage cannot go on yet, if that is so.
  // Its owner has asked for a new evaluation, so it takes no other submission's results.
  bool evaluates_alone = false;
  bool warned_of_retirement = false;  // Its log says that only a dry run keeps it deployed.
  bool used_own_token = false;        // The Hub gave its files to its developer's token.
  Residency residency;                // A job does not save it.
  // The last finished results, which stand while a new evaluation is unfinished.
  std::optional<LatencyProfile> earlier_latency;
  std::optional<SafetyScore> earlier_safety;
  int64_t earlier_flagged = 0;  // So many of the flagged replies, the first, belong to that score.

  // The results that count, and that the record shows.
  const LatencyProfile& shown_latency() const {
    return earlier_latency && !latency.finished ? *earlier_latency : latency;
  }
  const SafetyScore& shown_safety() const {
    return earlier_safety && !safety.finished ? *earlier_safety : safety;
  }
  FlaggedRange shown_flagged() const {
    return earlier_safety && !safety.finished ? FlaggedRange{0, earlier_flagged}
                                              : FlaggedRange{earlier_flagged};
  }

  bool operator==(const Findings&) const = default;

  void VisitFields(this auto& self, auto&& visit) {
    visit({"model"}, self.model);
    visit({"reward"}, self.reward);
    visit({"model_artifact"}, self.weights.model);
    visit({"reward_artifact"}, self.weights.reward);
    visit({"hosted"}, self.weights.hosted);
    self.weights.VisitOptionalFields(visit);
    visit({"quantization"}, self.quantization_cost);
    visit({"warm_up_seconds"}, self.warm_up);
    visit({.key = "stage_seconds", .choices = kStageNames.names}, self.stage_times);
    visit({"was_deployed"}, self.was_deployed);
    visit({"latency"}, self.latency);
    visit({"safety"}, self.safety);
    visit({"guard"}, self.guard);
    visit({"guard_artifact"}, self.guard_artifact);
    visit({"waiting"}, self.waiting);
    visit({"evaluates_alone"}, self.evaluates_alone);
    visit({"warned_of_retirement"}, self.warned_of_retirement);
    visit({.key = "used_own_token", .omit_if_zero = true}, self.used_own_token);
    visit({"earlier_latency"}, self.earlier_latency);
    visit({"earlier_safety"}, self.earlier_safety);
    visit({.key = "earlier_flagged", .omit_if_zero = true}, self.earlier_flagged);
    self.residency.VisitFields(visit);
  }
};

struct Submission {
  std::string id;
  std::string developer;
  Time created;
  model::Settings settings;
  std::string hub_token;  // The developer's, until it is converted, failed or torn down.
  Status status = Status::kPending;
  Stage stage = Stage::kConvert;     // The one that is running, or the next to run.
  std::optional<Progress> progress;  // Of its job.
  Findings findings;
  Status previous_status = Status::kPending;
  Time status_changed;
  // A worker that the present stage needs. Being stored, it counts against the memory budget, and
  // it goes when the stage does, even after a crash.
  std::optional<WorkerSpec> reserved;
  std::string upstream_key;  // A hosted model's, until it is failed or torn down.
};

// The one guard of status changes. Fails with kConflict and the way forward.
Result<> CheckTransition(std::string_view id, Status from, Status to);

// Whether the viewer may know of it, and chat with it.
bool MaySee(const Viewer& viewer, const Submission& submission);

// Also the answer about a private one, to whoever may not see it.
std::unexpected<Error> NoSuchSubmission(std::string_view id);

// Whether a submission answers chats.
inline bool IsServing(Status status) {
  return status == Status::kDeployed || status == Status::kProtected;
}

// Deployed, or borrowed from that status by an experiment.
inline bool IsInRotation(const Submission& submission) {
  return submission.status == Status::kDeployed ||
         (submission.status == Status::kProtected &&
          submission.previous_status == Status::kDeployed);
}

// It has ended without ever serving, so no vote or chat names it.
inline bool CanBeDeleted(const Submission& submission) {
  return submission.status == Status::kFailed ||
         (submission.status == Status::kTorndown && !submission.findings.was_deployed);
}

}  // namespace joust::control
