// Turns the model and its reward model into artifacts, unless they are there already.
#include "domain/record.h"
#include "pipeline/converter.h"
#include "pipeline/stage.h"

namespace joust {
namespace {

// A reward model only ranks, and at 8 bits it does so twice as fast as at 16.
constexpr Profile kRewardProfile = Profile::kQ8;

// The cause without the remedy, which would be the operator's to follow.
std::string_view FirstSentence(std::string_view message) {
  const size_t end = message.find(". ");
  return end == std::string_view::npos ? message : message.substr(0, end + 1);
}

bool IsStored(const Work& work, const std::string& name) {
  return work.shop.artifacts.Locate(name).has_value();
}

// `slot` is where the submission's findings name this artifact.
Result<> Provide(Work& work, const Converter& converter, const ModelFacts& model, Profile profile,
                 std::string& slot) {
  slot = ArtifactName(model, profile);
  {
    const auto held = work.shop.reconciler.HoldArtifacts();
    JOUST_TRY(work.Save());
  }
  if (IsStored(work, slot)) {
    work.Say(fmt::format("{} is already converted to {}.", model.repo, kProfileNames[profile]));
    return {};
  }
  JOUST_TRY(work.shop.artifacts.Put(
      slot, [&](const Path& output) { return converter.Convert(model, profile, output); }));
  work.Say(fmt::format("Converted {} to {}.", model.repo, kProfileNames[profile]));
  return {};
}

Result<> UseReward(Work& work, const Converter& converter, const std::string& repo) {
  Findings& findings = work.submission.findings;
  ModelFacts reward = JOUST_TRY(converter.Inspect(repo));
  JOUST_TRY(CheckRewardLabels(reward.repo, reward.labels));
  JOUST_TRY(Provide(work, converter, reward, kRewardProfile, findings.weights.reward));
  work.Say(fmt::format("The reward model is {}.", reward.repo));
  findings.reward = std::move(reward);
  return {};
}

Result<> UseDefaultReward(Work& work, Converter converter) {
  converter.token.clear();
  for (const std::string& repo : work.shop.options.default_rewards) {
    const Result<> outcome = UseReward(work, converter, repo);
    if (outcome || work.stop.stop_requested() || outcome.error().code == Code::kNoSpace)
      return outcome;
    work.Say(fmt::format("The default reward model {} is passed over. {}", repo,
                         FirstSentence(outcome.error().message)));
  }
  return Fail(Code::kNotFound,
              "None of the default reward models can be had. Name one as reward_model, or give "
              "'none' to pick replies by their likelihood.");
}

Result<> ConvertBoth(Work& work, const Converter& converter) {
  const Settings& settings = work.submission.settings;
  Findings& findings = work.submission.findings;
  // A submission that has run before keeps its weights, even if the repo has moved on.
  const auto pinned = [](const ModelFacts& known, const std::string& repo) {
    return known.commit.empty() ? repo : known.repo + "@" + known.commit;
  };

  findings.model = JOUST_TRY(converter.Inspect(pinned(findings.model, settings.model_repo)));
  const ModelFacts& model = findings.model;
  if (model.labels > 0) {
    return Fail(Code::kUnsupported,
                "{} is a classifier, which cannot write replies. Submit a language model, and name "
                "this one as its reward_model.",
                model.repo);
  }
  JOUST_TRY(BudgetInput(settings.generation, model.context_length));
  work.Say(fmt::format("{} at commit {} is a {} with {} parameters.", model.repo,
                       model.commit.substr(0, 8), model.architecture, ModelSize(model.parameters)));

  const std::string reward = pinned(findings.reward, settings.reward_model);
  if (reward == kNoReward) {
    work.Say("There is no reward model, so the most likely candidate is chosen.");
  } else {
    JOUST_TRY(reward == kDefaultReward ? UseDefaultReward(work, converter)
                                       : UseReward(work, converter, reward));
  }
  return Provide(work, converter, model, settings.profile, findings.weights.model);
}

}  // namespace

Result<> ConvertStage(Work& work) {
  const Weights& weights = work.submission.findings.weights;
  if (!weights.model.empty() && IsStored(work, weights.model) &&
      (weights.reward.empty() || IsStored(work, weights.reward))) {
    work.Say("The converted files are still there.");
    return {};
  }
  const Converter converter{
      .program = work.shop.options.worker_program,
      .reporter = {[&](Level level, const std::string& text) { work.Say(text, level); },
                   [&](const Progress& progress) { work.Show(progress); }},
      .stop = work.stop,
      .token = work.submission.hub_token,
      .private_cache = work.shop.options.scratch / work.submission.id};
  Result<> outcome = ConvertBoth(work, converter);
  LogIfFailed(RemoveAll(converter.private_cache));
  return outcome;
}

}  // namespace joust
