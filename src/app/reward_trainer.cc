#include "app/reward_trainer.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/model_source.h"
#include "app/reward_report.h"
#include "base/text.h"
#include "engine/gguf_file.h"
#include "engine/loaded_model.h"
#include "protocol/reward.h"
#include "protocol/settings.h"
#include "protocol/settings_file.h"

namespace joust {
namespace {

Result<LoadedModel> LoadModel(size_t threads, const Path& gguf) {
  // Only a scheduler heeds the cache's capacity, and a reranker has none.
  return LoadedModel::Load(JOUST_TRY(GgufFile::Open(gguf)),
                           std::make_shared<cpu::ThreadPool>(threads), 0);
}

reward::Reader ReaderOf(std::string name, LoadedModel model, Formatter formatter) {
  return {std::move(name),
          std::make_unique<Reranker>(std::move(model.backend), std::move(model.tokenizer)),
          std::move(formatter)};
}

// The file's templates are laid over the default ones.
Result<Formatter> ReadHeadFormatter(const Path& file) {
  Json templates = ToJson(reward::DefaultHeadFormatter());
  if (!file.empty()) templates.update(JOUST_TRY(ReadSettingsFile(file)));
  const Fields fields(templates);
  Formatter formatter = ReadFormatter(fields);
  if (const Result<> checked = fields.Check(); !checked) {
    return Fail(Code::kInvalid, "In {}: {}", file.string(), checked.error().message);
  }
  return formatter;
}

}  // namespace

Result<RewardRun> RewardTrainer::Train() {
  JOUST_TRY(CheckRewardName(options_.name));
  Formatter formatter = JOUST_TRY(ReadHeadFormatter(options_.formatter));
  const std::vector<reward::Preference> preferences = JOUST_TRY(ReadPreferences());
  JOUST_TRY(CheckDestination());
  RewardRun run{.counts = reward::Count(preferences), .seed = options_.seed};
  if (!run.counts.Reaches(options_.force ? reward::kEnoughToFit : reward::kEnoughToJudge)) {
    return run;
  }

  base_ = JOUST_TRY(OpenSource(options_.base, true, reporter_));
  if (base_->commit().empty() && options_.output.empty()) {
    return Fail(Code::kInvalid,
                "A server cannot fetch the folder {}. Give a Hub repo as --base, or write a file "
                "with --output.",
                options_.base);
  }
  run.head = {base_->name(), base_->commit(), std::move(formatter), options_.context_tokens};
  const reward::Reader base = JOUST_TRY(LoadUnder(run.head, *base_));
  const reward::Reader baseline = JOUST_TRY(ChooseBaseline());
  run.baseline = baseline.name;
  run.training = reward::Train(
      JOUST_TRY(reward::ReadExamples(preferences, options_.seed, base, baseline, reporter_)));
  run.head.weights = run.training->fit.weights;
  return run;
}

Result<std::string> RewardTrainer::Keep(const RewardRun& run) const {
  if (!options_.output.empty()) {
    JOUST_TRY(convert::Convert(*base_, options_.output, kJudgeProfile, reporter_,
                               {.head = LinearHeadOf(run.head)}));
    return fmt::format("Wrote {}, for `joust worker --reward`. Send this as reward_formatter: {}",
                       options_.output.string(), DumpJson(ToJson(run.head.formatter)));
  }
  JOUST_TRY(client_.Post(
      "rewards", "",
      {{"name", options_.name}, {"head", ToJson(run.head)}, {"report", SummaryJson(run)}}));
  return fmt::format("Stored. A submission names it with `reward_model: {}{}`.", kTrainedPrefix,
                     options_.name);
}

Result<> RewardTrainer::CheckDestination() const {
  if (!options_.output.empty()) return AtomicFile::Create(options_.output).transform([](auto) {});
  const Json rewards = JOUST_TRY(client_.Get("rewards"));
  const auto name_of = [](const Json& reward) { return StringOr(reward, "name"); };
  if (!std::ranges::contains(Member(rewards, "trained"), options_.name, name_of)) return {};
  return Fail(Code::kConflict, "There is already a reward model {}{}. Choose another name.",
              kTrainedPrefix, options_.name);
}

Result<std::vector<reward::Preference>> RewardTrainer::ReadPreferences() const {
  if (!options_.file.empty()) {
    return reward::ParsePreferences(JOUST_TRY(ReadFile(options_.file)), options_.file.string(),
                                    reporter_);
  }
  constexpr std::string_view kExport = "preferences.jsonl";
  std::string votes;
  JOUST_TRY(client_.Export(kExport, [&](std::string_view page) -> Result<> {
    votes += page;
    return {};
  }));
  return reward::ParsePreferences(votes, fmt::format("the server's {}", kExport), reporter_);
}

Result<std::vector<std::string>> RewardTrainer::DefaultBaselines() const {
  if (!UsesServer()) {
    const std::vector<std::string_view> built_in = Split(kDefaultRewardModels, ',');
    return std::vector<std::string>(built_in.begin(), built_in.end());
  }
  const Json rewards = JOUST_TRY(client_.Get("rewards"));
  std::vector<std::string> defaults;
  Fields(rewards).Read("defaults", defaults);
  return defaults;
}

Result<reward::Reader> RewardTrainer::ChooseBaseline() const {
  if (!options_.baseline.empty()) return LoadBaseline(options_.baseline);
  for (const std::string& name : JOUST_TRY(DefaultBaselines())) {
    Result<reward::Reader> baseline = LoadBaseline(name);
    if (baseline) return baseline;
    reporter_.log(Level::kWarning,
                  fmt::format("Passing over the baseline {}. {}", name, baseline.error().message));
  }
  return Fail(Code::kUnavailable,
              "None of the default reward models can be had. Name one with --baseline.");
}

Result<reward::Reader> RewardTrainer::LoadBaseline(const std::string& name) const {
  if (const std::optional<std::string> trained = TrainedName(name)) {
    const Json stored = JOUST_TRY(client_.Get("rewards/{}", *trained));
    const RewardHead head = JOUST_TRY(ParseRewardHead(Member(stored, "head")));
    reward::Reader reader =
        JOUST_TRY(LoadUnder(head, *JOUST_TRY(OpenSource(head.base(), false, reporter_))));
    reader.name = name;
    return reader;
  }
  const auto load = std::bind_front(LoadModel, threads_);
  const auto files = JOUST_TRY(OpenSource(name, true, reporter_));
  JOUST_TRY(CheckRewardLabels(name, JOUST_TRY(convert::Inspect(*files)).labels));
  return ReaderOf(name, JOUST_TRY(LoadJudge(*files, std::nullopt, reporter_, load)), Formatter());
}

// A head that has no weights yet lets the base's hidden states through.
Result<reward::Reader> RewardTrainer::LoadUnder(const RewardHead& head,
                                                hub::ModelFiles& base) const {
  const auto load = std::bind_front(LoadModel, threads_);
  return ReaderOf(base.name(), JOUST_TRY(LoadJudge(base, LinearHeadOf(head), reporter_, load)),
                  head.formatter);
}

}  // namespace joust
