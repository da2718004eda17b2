#include "front/worker_cli/reward_trainer.h"

#include "front/worker_cli/preference_source.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "front/worker_cli/reward_report.h"
#include "model/reward_format.h"
#include "runtime/arch/gguf_file.h"
#include "runtime/convert/chat_template.h"
#include "runtime/convert/checkpoint.h"
#include "runtime/convert/model_source.h"
#include "runtime/engine/loaded_model.h"
#include "wire/field_json.h"
#include "wire/reward.h"
#include "wire/settings.h"
#include "wire/settings_file.h"
#include "wire/typed_values.h"

namespace joust::front {
namespace {

Result<runtime::LoadedModel> LoadModel(size_t threads, const Path& gguf) {
  // Only a scheduler heeds the cache's capacity, and a reranker has none.
  return runtime::LoadedModel::Load(JOUST_TRY(runtime::GgufFile::Open(gguf)),
                                    std::make_shared<runtime::cpu::ThreadPool>(threads), 0);
}

runtime::reward::Reader ReaderOf(std::string name, runtime::LoadedModel model,
                                 model::Formatter formatter) {
  return {std::move(name), std::make_unique<runtime::Reranker>(std::move(model)),
          std::move(formatter)};
}

// The file's templates are laid over the default ones.
Result<model::Formatter> ReadHeadFormatter(const Path& file) {
  Json templates = wire::ToJson(runtime::reward::DefaultHeadFormatter());
  if (!file.empty()) templates.update(JOUST_TRY(wire::ReadSettingsFile(file)));
  const model::Formatter example;
  example.VisitFields(wire::TextConverter{templates});
  const wire::Fields fields(templates);
  model::Formatter formatter = wire::ReadFormatter(fields);
  if (const Result<> checked = fields.Check(); !checked) {
    return Fail(Code::kInvalid, "In {}: {}", file.string(), checked.error().message);
  }
  return formatter;
}

// A causal base with a known chat template reads in that format, which the head then keeps.
Result<> FollowChatTemplate(storage::hub::ModelFiles& base, model::RewardHead& head,
                            const Reporter& reporter) {
  const model::ModelFacts facts =
      JOUST_TRY(runtime::convert::Inspect(base, {.head = runtime::LinearHeadOf(head)}));
  if (!facts.chat || !model::HasUsableTemplate(facts)) return {};
  const Json tokenizer_config =
      JOUST_TRY(runtime::convert::ReadJsonFile(base, "tokenizer_config.json"));
  const std::optional<model::RewardFormat> format = model::RewardFormatOf(
      *facts.chat, JOUST_TRY(runtime::convert::ReadChatTemplate(base, tokenizer_config)));
  if (!format) {
    reporter.log(Level::kWarning,
                 fmt::format("The chat template of {} matches no preset, so the head is trained on "
                             "plain turns. To follow the template, write it out for --formatter.",
                             base.name()));
    return {};
  }
  reporter.log(Level::kInfo, fmt::format("The head reads the format '{}', as in the chat template "
                                         "of its base.",
                                         facts.chat->preset));
  head.formatter = format->formatter;
  head.closes_turn = true;
  return {};
}

}  // namespace

Result<RewardRun> RewardTrainer::Train() {
  JOUST_TRY(wire::CheckRewardName(options_.name));
  model::Formatter formatter = JOUST_TRY(ReadHeadFormatter(options_.formatter));
  const std::vector<runtime::reward::Preference> preferences =
      JOUST_TRY(ReadPreferences(options_.file, options_.columns, client_, reporter_));
  JOUST_TRY(CheckDestination());
  RewardRun run{.counts = runtime::reward::Count(preferences), .seed = options_.seed};
  if (!run.counts.Reaches(options_.force ? runtime::reward::kEnoughToFit
                                         : runtime::reward::kEnoughToAssess)) {
    return run;
  }

  base_ = JOUST_TRY(runtime::OpenSource(options_.base, true, reporter_));
  if (base_->commit().empty() && options_.output.empty()) {
    return Fail(Code::kInvalid,
                "A server cannot fetch the folder {}. Give a Hub repo as --base, or write a file "
                "with --output.",
                options_.base);
  }
  run.head = {base_->name(), base_->commit(), std::move(formatter), options_.context_tokens};
  if (options_.formatter.empty()) JOUST_TRY(FollowChatTemplate(*base_, run.head, reporter_));
  const runtime::reward::Reader base = JOUST_TRY(LoadUnder(run.head, *base_));
  const runtime::reward::Reader baseline = JOUST_TRY(ChooseBaseline());
  run.baseline = baseline.name;
  run.training = runtime::reward::Train(JOUST_TRY(
      runtime::reward::ReadExamples(preferences, options_.seed, base, baseline, reporter_)));
  run.head.weights = run.training->fit.weights;
  return run;
}

Result<std::string> RewardTrainer::Keep(const RewardRun& run) const {
  if (!options_.output.empty()) {
    JOUST_TRY(runtime::convert::Convert(*base_, options_.output, model::kScorerQuantization,
                                        reporter_, {.head = runtime::LinearHeadOf(run.head)}));
    return fmt::format("Wrote {}, for `joust worker --reward`. Send this as reward_formatter: {}",
                       options_.output.string(), DumpJson(wire::ToJson(run.head.formatter)));
  }
  JOUST_TRY(client_.Post(
      "rewards", "",
      {{"name", options_.name}, {"head", wire::ToJson(run.head)}, {"report", SummaryJson(run)}}));
  return fmt::format("Stored. A submission names it with `reward_model: {}{}`.",
                     model::kTrainedPrefix, options_.name);
}

Result<> RewardTrainer::CheckDestination() const {
  if (!options_.output.empty()) return AtomicFile::Create(options_.output).transform([](auto) {});
  const Json rewards = JOUST_TRY(client_.Get("rewards"));
  const auto name_of = [](const Json& reward) { return StringOr(reward, "name"); };
  if (!std::ranges::contains(Member(rewards, "trained"), options_.name, name_of)) return {};
  return Fail(Code::kConflict, "There is already a reward model {}{}. Choose another name.",
              model::kTrainedPrefix, options_.name);
}

Result<std::vector<std::string>> RewardTrainer::DefaultBaselines() const {
  if (!UsesServer()) {
    const std::vector<std::string_view> built_in = Split(model::kDefaultRewardModels, ',');
    return std::vector<std::string>(built_in.begin(), built_in.end());
  }
  const Json rewards = JOUST_TRY(client_.Get("rewards"));
  std::vector<std::string> defaults;
  wire::Fields(rewards).Read("defaults", defaults);
  return defaults;
}

Result<runtime::reward::Reader> RewardTrainer::ChooseBaseline() const {
  if (!options_.baseline.empty()) return LoadBaseline(options_.baseline);
  for (const std::string& name : JOUST_TRY(DefaultBaselines())) {
    Result<runtime::reward::Reader> baseline = LoadBaseline(name);
    if (baseline) return baseline;
    reporter_.log(Level::kWarning,
                  fmt::format("Skipping the baseline {}. {}", name, baseline.error().message));
  }
  return Fail(Code::kUnavailable,
              "None of the default reward models is available. Name one with --baseline.");
}

Result<runtime::reward::Reader> RewardTrainer::LoadBaseline(const std::string& name) const {
  if (name == model::kLongestReward) return runtime::reward::Reader{name};
  if (const std::optional<std::string> trained = model::TrainedName(name)) {
    const Json stored = JOUST_TRY(client_.Get("rewards/{}", *trained));
    const auto head = wire::FromJson<model::RewardHead>(Member(stored, "head"));
    runtime::reward::Reader reader =
        JOUST_TRY(LoadUnder(head, *JOUST_TRY(runtime::OpenSource(head.base(), false, reporter_))));
    reader.name = name;
    return reader;
  }
  const auto load = std::bind_front(LoadModel, threads_);
  const auto files = JOUST_TRY(runtime::OpenSource(name, true, reporter_));
  const model::ModelFacts facts = JOUST_TRY(runtime::convert::Inspect(*files));
  JOUST_TRY(model::CheckRewardLabels(name, facts.labels));
  if (model::HasUsableTemplate(facts) && model::RewardPreset(facts, {}).empty()) {
    reporter_.log(Level::kWarning,
                  fmt::format("The chat template of {} matches no preset, so it gets Chaiverse's "
                              "default format, and may be an unfairly weak baseline.",
                              name));
  }
  return ReaderOf(name, JOUST_TRY(runtime::LoadScorer(*files, std::nullopt, reporter_, load)),
                  model::Formatter());
}

// A head that has no weights yet lets the base's hidden states through.
Result<runtime::reward::Reader> RewardTrainer::LoadUnder(const model::RewardHead& head,
                                                         storage::hub::ModelFiles& base) const {
  const auto load = std::bind_front(LoadModel, threads_);
  return ReaderOf(
      base.name(),
      JOUST_TRY(runtime::LoadScorer(base, runtime::LinearHeadOf(head), reporter_, load)),
      head.formatter);
}

}  // namespace joust::front
