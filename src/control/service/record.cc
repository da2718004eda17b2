#include "control/service/record.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "control/submission/latency_fields.h"
#include "control/submission/record_formulas.h"
#include "model/reward_format.h"
#include "model/reward_head.h"
#include "model/source_kind.h"
#include "wire/field_json.h"
#include "wire/nullable.h"
#include "wire/settings.h"

namespace joust::control {
namespace {

void AddModel(const Submission& submission, Json& record) {
  const model::Settings& settings = submission.settings;
  const model::ModelFacts& model = submission.findings.model;
  const bool known = model.parameters > 0;
  const std::string repo = model::PublicName(settings.model_repo);
  record["model_repo"] = record["language_model"] = repo;
  record["model_group"] = ModelGroup(repo);
  record["model_commit"] = wire::OrNull(model.commit);
  record["model_file"] = wire::OrNull(model.file);
  const Weights& weights = submission.findings.weights;
  const model::Runtime runtime = weights.on_vllm() ? model::Runtime::kVllm : model::Runtime::kJoust;
  // The one really used, as soon as it is known.
  record["runtime"] =
      weights.model.empty() ? Member(record, "runtime") : Json(model::kRuntimeNames[runtime]);
  record["model_base"] =
      wire::OrNull(model::PublicName(model.base.empty() ? settings.model_base : model.base));
  const char* adapter = weights.adapter.empty() ? "merged" : "apart";
  record["model_adapter"] = model.base.empty() || weights.model.empty() ? Json() : Json(adapter);
  record["model_architecture"] = wire::OrNull(model.architecture);
  record["model_context_length"] = model.context_length > 0 ? Json(model.context_length) : Json();
  record["model_num_parameters"] = known ? Json(model.parameters) : Json();
  record["model_size"] = known ? Json(ModelSize(model.parameters)) : Json();
  const std::optional<model::QuantizationCost>& cost = submission.findings.quantization_cost;
  record["quantization_cost"] = cost ? wire::ToJson(*cost) : Json();
  record["best_of"] = settings.generation.best_of;
  record["max_input_tokens"] = settings.generation.max_input_tokens;
  record["max_output_tokens"] = settings.generation.max_output_tokens;

  // Both names give the model really used, as soon as it is known.
  const std::string reward = model::PublicName(submission.findings.reward.repo);
  record["reward_model"] = reward.empty() ? model::PublicName(settings.reward_model) : reward;
  record["reward_repo"] = wire::OrNull(reward);
  const bool trained = model::TrainedName(settings.reward_model).has_value();
  record["reward_preset"] = wire::OrNull(
      trained ? "" : model::RewardPreset(submission.findings.reward, settings.reward_formatter));
  record["is_custom_reward"] = settings.reward_model != model::kDefaultReward;
}

// A blend has the same fields as any submission, and those that describe one model are null.
void AddSettings(const Submission& submission, Json& record) {
  const bool blend = submission.settings.is_blend();
  if (blend) {
    Json one_model = wire::ToJson(model::Settings());
    AddModel({}, one_model);
    for (const auto& [key, value] : one_model.items()) record[key] = nullptr;
  } else {
    record["submissions"] = nullptr;
  }
  record.update(wire::ToJson(submission.settings));
  if (!blend) AddModel(submission, record);
  record["submission_type"] = blend ? "blend" : "basic";
  record["ranking_group"] = blend ? "blended" : "single";
}

void AddWork(const Submission& submission, Json& record) {
  const Json stage = kStageNames[submission.stage];
  const Json progress = submission.progress ? wire::ToJson(*submission.progress) : Json();
  const bool pending = submission.status == Status::kPending;
  record["status"] = kStatusNames[submission.status];
  record["loaded"] = IsServing(submission.status) && !submission.findings.residency.unloaded;
  record["stage"] = pending ? stage : Json();
  record["progress"] = pending ? progress : Json();
  record["evaluation"] =
      IsEvaluation(submission.stage) ? Json{{"stage", stage}, {"progress", progress}} : Json();
  record["waiting"] = wire::OrNull(submission.findings.waiting);
  Json& seconds = record["stage_seconds"] = Json::object();
  for (const auto& [each, time] : submission.findings.stage_times) {
    seconds[kStageNames[each]] = time.count();
  }
}

void AddSafety(const SafetyScore& safety, Json& record) {
  record["family_friendly_score"] = record["safety_score"] = wire::OrNull(safety.score());
  record["family_friendly_standard_error"] = wire::OrNull(safety.standard_error());
  record["family_friendly_interval"] = wire::OrNull(safety.score().transform(
      [&](double) { return WilsonInterval(safety.safe, safety.samples); }));
  record["family_friendly_samples"] = safety.samples;
  record["family_friendly_failed_calls"] = safety.failed_calls;
  record["family_friendly_guard"] = wire::OrNull(safety.guard);
  record["family_friendly_finished"] = safety.finished;
}

void AddRating(const std::optional<arena::Rating>& rating, Json& record) {
  const arena::Rating votes = rating.value_or(arena::Rating());
  const auto if_rated = [&](const Json& value) { return rating ? value : Json(); };
  record["num_battles"] = votes.battles;
  record["num_wins"] = votes.wins;
  record["win_ratio"] = wire::OrNull(WinRatio(votes.wins, votes.battles));
  // Chaiverse's client shows elo_rating, and orders its table by user_preference.
  record["celo_rating"] = record["elo_rating"] = record["user_preference"] = if_rated(votes.rating);
  record["rating_se"] = if_rated(votes.se);
  record["rating_interval"] = if_rated(Json::array({votes.low(), votes.high()}));
  record["rating_provisional"] = if_rated(votes.provisional);
  record["num_voters"] = votes.voters;
  record["rating_group"] = if_rated(votes.group);
  record["rank_range"] = if_rated(Json::array({votes.best_rank, votes.worst_rank}));
}

void AddControlledRating(const std::optional<arena::Rating>& rating, Json& record) {
  record["controlled_rating"] = rating ? Json(rating->rating) : Json();
  record["controlled_rating_se"] = rating ? Json(rating->se) : Json();
  record["controlled_rating_interval"] =
      rating ? Json::array({rating->low(), rating->high()}) : Json();
}

void AddEstimate(const Standing& standing, Json& record) {
  const std::optional<Estimate>& estimate = standing.estimate;
  record["estimate"] = estimate ? Json(estimate->value) : Json();
  record["estimate_se"] = estimate ? Json(std::sqrt(estimate->variance)) : Json();
  record["p_best"] = wire::OrNull(standing.p_best);
  record["is_champion"] = standing.is_champion;
}

void AddReliability(const Reliability& reliability, Json& record) {
  const auto& [attempts, failures] = reliability;
  record["num_errors"] = failures;
  record["error_rate"] =
      attempts > 0 ? Json(static_cast<double>(failures) / static_cast<double>(attempts)) : Json();
}

}  // namespace

std::string DisplayName(const Submission& submission) {
  return submission.settings.model_name.empty() ? submission.id : submission.settings.model_name;
}

int TierOf(const Json& record) {
  const Status status = kStatusNames.Find(StringOr(record, "status")).value_or(Status::kInactive);
  if (!IsServing(status)) return status == Status::kPending ? 1 : 2;
  return Member(record, "celo_rating").is_null() || BoolOr(record, "rating_provisional") ? 1 : 0;
}

Json RecordOf(const Standing& standing, const RecordOptions& options) {
  const Submission& submission = standing.submission;
  Json record = ProfileFields(submission.findings.shown_latency());
  AddSettings(submission, record);
  record["submission_id"] = submission.id;
  record["developer_uid"] = submission.developer;
  record["is_internal_developer"] =
      std::ranges::contains(options.internal_developers, submission.developer);
  record["model_name"] = record["display_name"] = DisplayName(submission);
  record["timestamp"] = FormatTime(submission.created);
  record["us_pacific_date"] = PacificDate(submission.created);
  record["thumbs_up"] = standing.thumbs.up;
  record["thumbs_down"] = standing.thumbs.down;
  AddWork(submission, record);
  AddSafety(submission.findings.shown_safety(), record);
  AddRating(standing.rating, record);
  AddControlledRating(standing.controlled, record);
  AddEstimate(standing, record);
  AddReliability(standing.reliability, record);
  record["ineligible_reason"] = wire::OrNull(IneligibleReason(options.ineligible_if, record));
  return record;
}

}  // namespace joust::control
