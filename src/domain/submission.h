#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/log.h"
#include "base/progress.h"
#include "domain/formatter.h"
#include "domain/generation.h"
#include "domain/latency_profile.h"
#include "domain/model_ref.h"
#include "domain/quantization_cost.h"
#include "domain/safety_score.h"
#include "domain/worker_spec.h"

namespace joust {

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

inline constexpr std::string_view kDefaultReward = "default";
inline constexpr std::string_view kNoReward = "none";

// What a developer asks for.
struct Settings {
  std::string model_repo;
  std::string model_name;
  Profile profile = Profile::kQ8;
  std::string reward_model{kDefaultReward};  // Or kNoReward, or a repo.
  GenerationParams generation;
  Formatter formatter;
  Formatter reward_formatter;
  // The submissions of which a blend picks one each turn. Beside these it has only its name.
  std::vector<std::string> members;
  bool auto_formatter = false;  // Until the template stage has put a preset into `formatter`.
  bool fix_mistral_regex = false;

  bool is_blend() const { return !members.empty(); }
  bool is_hosted() const;  // `model_repo` is "URL#MODEL", and someone else runs the model.

  bool operator==(const Settings&) const = default;
};

std::string Describe(const Settings& settings);  // Its repo, or "a blend of ...".

// What the pipeline has found out so far.
struct Findings {
  ModelFacts model;
  ModelFacts reward;
  Weights weights;
  std::optional<QuantizationCost> quantization;
  Seconds warm_up{0};  // The time of one full-length request.
  std::map<Stage, Seconds> stage_times;
  bool was_deployed = false;
  LatencyProfile latency;
  SafetyScore safety;
  ModelFacts guard;
  std::string guard_artifact;
  std::string waiting;  // Why the present stage cannot go on yet, if that is so.

  bool operator==(const Findings&) const = default;
};

struct Submission {
  std::string id;
  std::string developer;
  Time created;
  Settings settings;
  std::string hub_token;  // The developer's, until it is converted, failed or torn down.
  Status status = Status::kPending;
  Stage stage = Stage::kConvert;  // The one that is running, or the next to run.
  std::optional<Progress> progress;
  Findings findings;
  Status previous_status = Status::kPending;
  Time status_changed;
  // A worker that the present stage needs. Being stored, it counts against the memory budget, and
  // it goes when the stage does, even after a crash.
  std::optional<WorkerSpec> reserved;
  std::string upstream_key;  // A hosted model's, until it is failed or torn down.
};

struct LogEntry {
  Time time;
  Level level = Level::kInfo;
  std::string text;
};

// The one guard of status changes. Fails with kConflict and the way forward.
Result<> CheckTransition(std::string_view id, Status from, Status to);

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

}  // namespace joust
