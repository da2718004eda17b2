#include "api/record.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "domain/record.h"
#include "protocol/findings.h"
#include "protocol/settings.h"

namespace joust {
namespace {

Json KnownOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

void AddModel(const Submission& submission, Json& record) {
  const Settings& settings = submission.settings;
  const ModelFacts& model = submission.findings.model;
  const bool known = model.parameters > 0;
  record["model_group"] = ModelGroup(settings.model_repo);
  record["language_model"] = settings.model_repo;
  record["model_commit"] = KnownOrNull(model.commit);
  record["model_architecture"] = KnownOrNull(model.architecture);
  record["model_num_parameters"] = known ? Json(model.parameters) : Json();
  record["model_size"] = known ? Json(ModelSize(model.parameters)) : Json();
  record["best_of"] = settings.generation.best_of;
  record["max_input_tokens"] = settings.generation.max_input_tokens;
  record["max_output_tokens"] = settings.generation.max_output_tokens;

  // Both names give the model really used, as soon as it is known.
  const std::string& reward = submission.findings.reward.repo;
  if (!reward.empty()) record["reward_model"] = reward;
  record["reward_repo"] = KnownOrNull(reward);
  record["is_custom_reward"] = settings.reward_model != kDefaultReward;
}

void AddRating(const std::optional<Rating>& rating, Json& record) {
  const Rating votes = rating.value_or(Rating());
  const auto if_rated = [&](const Json& value) { return rating ? value : Json(); };
  const std::optional<double> ratio = WinRatio(votes.wins, votes.battles);
  record["num_battles"] = votes.battles;
  record["num_wins"] = votes.wins;
  record["win_ratio"] = ratio ? Json(*ratio) : Json();
  record["celo_rating"] = if_rated(votes.rating);
  record["rating_se"] = if_rated(votes.se);
  record["rating_interval"] = if_rated(Json::array({votes.low(), votes.high()}));
  record["rating_provisional"] = if_rated(votes.provisional);
  record["rating_group"] = if_rated(votes.group);
}

}  // namespace

std::string DisplayName(const Submission& submission) {
  return submission.settings.model_name.empty() ? submission.id : submission.settings.model_name;
}

Json RecordOf(const Standing& standing, std::span<const std::string> internal_developers) {
  const Submission& submission = standing.submission;
  Json record = ToJson(submission.settings);
  record["submission_id"] = submission.id;
  record["submission_type"] = "basic";
  record["ranking_group"] = "single";
  record["developer_uid"] = submission.developer;
  record["is_internal_developer"] =
      std::ranges::contains(internal_developers, submission.developer);
  record["model_name"] = record["display_name"] = DisplayName(submission);
  record["timestamp"] = FormatTime(submission.created);
  record["us_pacific_date"] = PacificDate(submission.created);

  record["status"] = kStatusNames[submission.status];
  record["stage"] =
      submission.status == Status::kPending ? Json(kStageNames[submission.stage]) : Json();
  record["progress"] = submission.progress ? ToJson(*submission.progress) : Json();
  record["stage_seconds"] = ToJson(submission.findings)["stage_seconds"];

  AddModel(submission, record);
  AddRating(standing.rating, record);
  for (const char* unmeasured :
       {"family_friendly_score", "family_friendly_standard_error", "latencies", "throughput_3p7s",
        "gpu_counts", "ineligible_reason"}) {
    record[unmeasured] = nullptr;
  }
  return record;
}

}  // namespace joust
