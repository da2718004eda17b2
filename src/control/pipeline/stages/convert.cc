#include "base/memory.h"
#include "control/pipeline/allocations.h"
#include "control/pipeline/stages.h"
#include "control/submission/record_formulas.h"
#include "control/submission/reply_request.h"
#include "model/source_kind.h"
#include "model/vllm.h"

namespace joust::control {
namespace {

// It needs only what the repos' small files say, so it comes before each download.
Result<> CheckThatModelsCanFit(const ConvertStage& stage, const SubmissionJob& job,
                               const model::ModelFacts& reward) {
  Submission submission = job.submission;
  submission.findings.reward = reward;
  const Capacity& capacity = stage.capacity;
  return capacity.CheckAlone(
      {submission.id, submission.developer, {capacity.WorkerOf(submission)}});
}

// `name` is what the log and the record call it, if that is not its repo.
Result<> UseReward(const ConvertStage& stage, SubmissionJob& job, const ArtifactBuilder& builder,
                   const std::string& repo, const std::optional<std::string>& name = {}) {
  Findings& findings = job.submission.findings;
  model::ModelFacts reward =
      JOUST_TRY(builder.Inspect(repo, model::kScorerQuantization, findings.reward.base));
  JOUST_TRY(model::CheckRewardLabels(reward.repo, reward.labels));
  JOUST_TRY(CheckThatModelsCanFit(stage, job, reward));
  JOUST_TRY(builder.Build(reward, model::kScorerQuantization, findings.weights.reward));
  findings.weights.shares_reward = stage.capacity.shares_rewards;
  reward.repo = name.value_or(reward.repo);
  job.Log(fmt::format("The reward model is {}.", reward.repo));
  findings.reward = std::move(reward);
  return {};
}

Result<> UseLongest(SubmissionJob& job) {
  Findings& findings = job.submission.findings;
  findings.reward = {.repo = std::string(model::kLongestReward)};
  findings.weights.reward.clear();  // A default that failed to convert has left its name.
  findings.weights.shares_reward = false;
  job.Log(
      "The reward is 'longest': no model scores the candidates, and the longest finished one is "
      "chosen.");
  return {};
}

Result<> UseTrainedReward(const ConvertStage& stage, SubmissionJob& job, const std::string& name) {
  const model::RewardHead head = JOUST_TRY(stage.store.rewards().Get(name)).head;
  ArtifactBuilder builder(stage.tools, job, job.submission.hub_token);
  JOUST_TRY(builder.UseHead(head));
  return UseReward(stage, job, builder, head.base(), job.submission.settings.reward_model);
}

Result<> UseDefaultReward(const ConvertStage& stage, SubmissionJob& job) {
  const ArtifactBuilder builder(stage.tools, job, "");
  if (JOUST_TRY(UseFirst(
          job, stage.options.default_rewards, "default reward model", [&](const std::string& repo) {
            return repo == model::kLongestReward ? UseLongest(job)
                                                 : UseReward(stage, job, builder, repo);
          }))) {
    return {};
  }
  return Fail(Code::kNotFound,
              "None of the default reward models is available. Name one as reward_model, or give "
              "'longest' to pick replies by their length.");
}

// A submission that has run before keeps its weights, even if the repo has moved on.
std::string Pinned(const model::ModelFacts& known, const std::string& repo) {
  return known.commit.empty() ? repo : model::PinnedSource(known);
}

Result<> ProvideReward(const ConvertStage& stage, SubmissionJob& job,
                       const ArtifactBuilder& builder) {
  const model::Settings& settings = job.submission.settings;
  const std::string reward = Pinned(job.submission.findings.reward, settings.reward_model);
  if (reward == model::kNoReward) {
    job.Log(settings.is_hosted()
                ? "There is no reward model, so the first candidate with any text is chosen."
                : "There is no reward model, so the most likely candidate is chosen.");
    return {};
  }
  if (reward == model::kLongestReward || PicksLongest(job.submission)) return UseLongest(job);
  if (const std::optional<std::string> trained = model::TrainedName(settings.reward_model)) {
    return UseTrainedReward(stage, job, *trained);
  }
  return reward == model::kDefaultReward ? UseDefaultReward(stage, job)
                                         : UseReward(stage, job, builder, reward);
}

// Its worker finds out whether it is there, and how long its context is.
Result<> PrepareHosted(const ConvertStage& stage, SubmissionJob& job) {
  const model::Settings& settings = job.submission.settings;
  Findings& findings = job.submission.findings;
  findings.weights.hosted = job.submission.id;
  findings.model = {.repo = model::PublicName(settings.model_repo),
                    .context_length = settings.generation.max_input_tokens +
                                      settings.generation.max_output_tokens};
  job.Log("It is a hosted model, so it needs no conversion.");
  if (JOUST_TRY(IsStored(stage.tools.artifacts, findings.weights.reward))) return {};
  return ProvideReward(stage, job, ArtifactBuilder(stage.tools, job, ""));
}

// A submission that has served keeps its runtime for as long as the server has it, since a blend
// may be serving from its files.
Result<RuntimePolicy::Choice> RuntimeFor(const ConvertStage& stage, const Submission& submission) {
  const Findings& findings = submission.findings;
  RuntimePolicy policy = stage.options.runtimes;
  if (findings.was_deployed) {
    const bool stays = model::IsCheckpointName(findings.weights.model) && policy.has_vllm;
    policy.preferred = stays ? model::Runtime::kVllm : model::Runtime::kJoust;
  }
  return policy.Choose(submission.settings, !findings.model.file.empty());
}

// It needs the model's facts.
Result<> ChooseRuntime(const ConvertStage& stage, SubmissionJob& job) {
  const model::Settings& settings = job.submission.settings;
  Findings& findings = job.submission.findings;
  const auto [on_vllm, why_not] = JOUST_TRY(RuntimeFor(stage, job.submission));
  if (!why_not.empty()) job.Log("It runs on Joust's own engine. " + why_not, Level::kWarning);
  Weights& weights = findings.weights;
  if (on_vllm != weights.on_vllm()) findings.latency = {};
  weights.vllm_context =
      on_vllm ? VllmContextFor(settings.generation, findings.model.context_length) : 0;
  weights.vllm_quantization = on_vllm ? settings.quantization : Weights().vllm_quantization;
  if (on_vllm) findings.quantization_cost.reset();  // It was that of a GGUF file.
  return {};
}

// Whether its files are stored, and suit the runtime that it is to have now.
Result<bool> HasItsFiles(const ConvertStage& stage, const Submission& submission) {
  const Weights& weights = submission.findings.weights;
  if (!JOUST_TRY(IsStored(stage.tools.artifacts, weights.model))) return false;
  const bool on_vllm = JOUST_TRY(RuntimeFor(stage, submission)).on_vllm;
  if (on_vllm != model::IsCheckpointName(weights.model)) return false;
  for (const std::string& name : ArtifactsOf(weights)) {
    if (!JOUST_TRY(IsStored(stage.tools.artifacts, name))) return false;
  }
  return true;
}

// Empty if its adapter can share the base with others.
std::string WhyMerged(const Submission& submission, const model::AdapterFacts& adapter) {
  const Findings& findings = submission.findings;
  if (submission.settings.merge_adapter) return "the submission sets merge_adapter";
  if (!adapter.why_merged.empty()) return adapter.why_merged;
  if (findings.weights.on_vllm() && adapter.rank > model::kVllmMaxLoraRank) {
    return fmt::format("its rank is above the {} that vLLM is started for",
                       model::kVllmMaxLoraRank);
  }
  return findings.was_deployed && findings.weights.adapter.empty() ? "it has served merged before"
                                                                   : "";
}

// If it can stay apart. It comes before the base, so that one made for another base fails at once.
Result<> ProvideAdapter(SubmissionJob& job, const ArtifactBuilder& builder) {
  Findings& findings = job.submission.findings;
  if (!findings.model.adapter) return {};
  Weights& weights = findings.weights;
  const std::string why = WhyMerged(job.submission, *findings.model.adapter);
  weights.vllm_takes_adapters = why.empty() && weights.on_vllm();
  if (why.empty()) return builder.BuildAdapter(findings.model, weights.adapter);
  weights.adapter.clear();
  job.Log(fmt::format("The adapter is merged into a copy of its base, because {}.", why));
  return {};
}

void DescribeModel(const SubmissionJob& job, const model::ModelFacts& model) {
  job.Log(fmt::format("{} at commit {} is a {} with {} parameters.", model.repo,
                      model.commit.substr(0, 8), model.architecture, ModelSize(model.parameters)));
  if (!model.base.empty()) job.Log(fmt::format("It is an adapter for {}.", model.base));
  if (!model.file.empty()) {
    job.Log(fmt::format("Its file {} is served as it is, whatever the profile.", model.file));
  }
}

// A mirror that cannot be made costs the submission nothing.
void MirrorModel(const ConvertStage& stage, SubmissionJob& job, const model::ModelFacts& model) {
  const std::string& organisation = stage.options.mirror_organisation;
  if (organisation.empty() || model::KindOfSource(model.repo) != model::SourceKind::kHub) return;
  if (model.restricted && !job.submission.hub_token.empty()) {
    // The server's token reads the mirror, so every developer could submit that.
    job.Log("It is not mirrored, because it needs the developer's token.");
  } else if (const Result<> mirrored =
                 ArtifactBuilder(stage.tools, job, "").Mirror(model, organisation);
             !mirrored) {
    job.Log("It is not mirrored. " + mirrored.error().message, Level::kWarning);
  }
}

// Submissions that share a file share its cost.
Result<model::QuantizationCost> FindQuantizationCost(const ConvertStage& stage,
                                                     const SubmissionJob& job,
                                                     const ArtifactBuilder& builder) {
  using enum Status;
  const Findings& findings = job.submission.findings;
  for (const Submission& other :
       JOUST_TRY(stage.store.ListSubmissions({kPending, kDeployed, kProtected, kInactive}))) {
    const std::optional<model::QuantizationCost>& cost = other.findings.quantization_cost;
    if (cost && other.findings.weights.model == findings.weights.model) return *cost;
  }
  const Capacity& capacity = stage.capacity;
  const std::vector<Allocation> held = JOUST_TRY(ListAllocations(stage.store, capacity));
  return builder.Measure(ConvertedModel(findings), findings.weights.model,
                         capacity.Spare(held).value_or(UsableMemory()));
}

// If the cost cannot be measured, the log says why and the submission goes on.
Result<> CheckQuantization(const ConvertStage& stage, SubmissionJob& job,
                           const ArtifactBuilder& builder) {
  const model::Quantization quantization = job.submission.settings.quantization;
  Findings& findings = job.submission.findings;
  const ConvertOptions& options = stage.options;
  const bool quantized_here = quantization != model::Quantization::kF16 &&
                              findings.model.file.empty() && !findings.weights.on_vllm();
  if (!options.checks_quantization || !quantized_here || findings.quantization_cost) return {};

  const Result<model::QuantizationCost> cost = FindQuantizationCost(stage, job, builder);
  if (!cost) {
    if (job.Stopped() || IsStorageOutage(cost.error())) return std::unexpected(cost.error());
    job.Log("The cost of quantization is not measured. " + cost.error().message, Level::kWarning);
    return {};
  }
  findings.quantization_cost = *cost;
  job.Log(Describe(*cost));
  if (cost->kl_divergence > options.quantization_warning) {
    job.Log(
        fmt::format("A divergence above {} can change replies enough to lose battles. Submit "
                    "it with the profile {} to compare.",
                    options.quantization_warning, model::HasFourBits(quantization) ? "q8" : "f16"),
        Level::kWarning);
  }
  return {};
}

// It follows the conversion, even if an interruption has come between them.
Result<> CheckAndMirror(const ConvertStage& stage, SubmissionJob& job,
                        const ArtifactBuilder& builder) {
  JOUST_TRY(CheckQuantization(stage, job, builder));
  MirrorModel(stage, job, job.submission.findings.model);
  return {};
}

}  // namespace

Result<> ConvertStage::operator()(SubmissionJob& job) const {
  const model::Settings& settings = job.submission.settings;
  Findings& findings = job.submission.findings;
  if (settings.is_hosted()) return PrepareHosted(*this, job);
  if (JOUST_TRY(HasItsFiles(*this, job.submission))) {
    JOUST_TRY(ChooseRuntime(*this, job));
    job.Log("The converted files are still there.");
    if (findings.was_deployed) return {};
    return CheckAndMirror(*this, job, ArtifactBuilder(tools, job, job.submission.hub_token));
  }

  const ArtifactBuilder builder(tools, job, job.submission.hub_token);
  const std::string base = findings.model.base.empty() ? settings.model_base : findings.model.base;
  findings.model = JOUST_TRY(
      builder.Inspect(Pinned(findings.model, settings.model_repo), settings.quantization, base));
  const model::ModelFacts& model = findings.model;
  findings.used_own_token |= !job.submission.hub_token.empty();
  if (model.labels > 0) {
    return Fail(Code::kUnsupported,
                "{} is a classifier, which cannot write replies. Submit a language model, and name "
                "this one as its reward_model.",
                model.repo);
  }
  JOUST_TRY(model::BudgetInput(settings.generation, model.context_length));
  DescribeModel(job, model);
  JOUST_TRY(ChooseRuntime(*this, job));
  JOUST_TRY(CheckThatModelsCanFit(*this, job, {}));

  JOUST_TRY(ProvideAdapter(job, builder));
  JOUST_TRY(ProvideReward(*this, job, builder));
  const auto quantization =
      findings.weights.on_vllm() ? std::nullopt : std::optional(settings.quantization);
  JOUST_TRY(builder.Build(ConvertedModel(findings), quantization, findings.weights.model));
  return CheckAndMirror(*this, job, builder);
}

}  // namespace joust::control
