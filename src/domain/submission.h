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
#include "domain/model_ref.h"

namespace joust {

enum class Status : uint8_t { kPending, kDeployed, kFailed, kInactive, kProtected, kTorndown };
inline constexpr Names<Status, 6> kStatusNames{
    {"pending", "deployed", "failed", "inactive", "protected", "torndown"}};

// The steps from pending to deployed, in order.
enum class Stage : uint8_t { kConvert, kTemplate, kDeploy, kStressCheck };
inline constexpr Names<Stage, 4> kStageNames{{"convert", "template", "deploy", "stress_check"}};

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

  bool operator==(const Settings&) const = default;
};

// The converted files that a worker loads. Submissions with equal weights share a worker.
struct Weights {
  std::string model;
  std::string reward;  // Empty without a reward model.

  bool operator==(const Weights&) const = default;
};

// What the pipeline has found out so far.
struct Findings {
  ModelFacts model;
  ModelFacts reward;
  Weights weights;
  Seconds warm_up{0};  // The time of one full-length request.
  std::map<Stage, Seconds> stage_times;
  bool was_deployed = false;

  bool operator==(const Findings&) const = default;
};

struct Submission {
  std::string id;
  std::string developer;
  Time created;
  Settings settings;
  std::string hub_token;  // The developer's, until it is deployed, failed or torn down.
  Status status = Status::kPending;
  Stage stage = Stage::kConvert;  // The next to run, while pending.
  std::optional<Progress> progress;
  Findings findings;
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

}  // namespace joust
