// Gets a part its model, by the same stage and the same builder as a submission's.
#include "control/pipeline/stages.h"
#include "control/trial_jobs/part_run.h"

namespace joust::control {
namespace {

using UseRepo = std::function<Result<>(const std::string& repo)>;

std::vector<std::string> DefaultJudges() {
  return {model::kDefaultJudges.begin(), model::kDefaultJudges.end()};
}

// Calls `use` with the part's model, or with each of `defaults` until one serves.
Result<> UseNamedOrDefault(PartRun& run, std::span<const std::string> defaults,
                           const UseRepo& use) {
  const std::string named = run.job.submission.settings.model_repo;
  if (named != kDefaultModel) return use(named);
  // UseFirst() ends at a lack of room, but here the next model is a smaller one.
  const auto use_if_it_fits = [&](const std::string& repo) {
    return use(repo).transform_error([](Error error) {
      if (error.code == Code::kNoSpace) error.code = Code::kUnsupported;
      return error;
    });
  };
  if (JOUST_TRY(UseFirst(run.job, defaults, "default model", use_if_it_fits))) return {};
  return Fail(Code::kNotFound, "None of the default models can be used. Name one in the trial.");
}

// A guard or a judge. `check` refuses one that cannot serve, before it is downloaded.
Result<> ProvideScorer(PartRun& run, std::span<const std::string> defaults,
                       const std::optional<model::RewardHead>& head,
                       const std::function<Result<>(const model::ModelFacts&)>& check) {
  Findings& findings = run.job.submission.findings;
  if (!findings.model.repo.empty() &&
      JOUST_TRY(IsStored(run.with.tools.artifacts, findings.weights.model))) {
    return {};
  }
  ArtifactBuilder builder(run.with.tools, run.job, "");
  const auto use = [&](const std::string& repo) -> Result<> {
    model::ModelFacts facts = JOUST_TRY(builder.Inspect(repo));
    JOUST_TRY(check(facts));
    JOUST_TRY(builder.Build(facts, model::kScorerQuantization, findings.weights.model));
    findings.model = std::move(facts);
    run.job.submission.progress.reset();
    return run.job.Save();
  };
  if (!head) return UseNamedOrDefault(run, defaults, use);
  JOUST_TRY(builder.UseHead(*head));
  return use(head->base());
}

}  // namespace

Result<> ProvideWriter(PartRun& run) {
  const TrialJob& with = run.with;
  Submission& model = run.job.submission;
  // Only a contender is worth the minutes that vLLM takes to start.
  const bool is_contender = run.part.role == PartRole::kWriter;
  const ConvertOptions options{
      .default_rewards = with.options.convert.default_rewards,
      .checks_quantization = false,
      .runtimes = is_contender ? with.options.convert.runtimes : RuntimePolicy()};
  const ConvertStage convert{with.store, with.tools, with.options.capacity, options};
  const Weights& weights = model.findings.weights;
  if (!run.is_first &&
      (!weights.hosted.empty() || JOUST_TRY(IsStored(with.tools.artifacts, weights.model)))) {
    return {};
  }
  JOUST_TRY(UseNamedOrDefault(run, DefaultJudges(), [&](const std::string& repo) {
    if (std::exchange(model.settings.model_repo, repo) != repo) model.findings = {};
    return convert(run.job);
  }));
  model.progress.reset();
  return run.job.Save();
}

Result<WorkerSpec> ProvideGuard(PartRun& run) {
  const Capacity& capacity = run.with.options.capacity;
  JOUST_TRY(ProvideScorer(
      run, run.with.options.evaluation.guards, std::nullopt, [&](const model::ModelFacts& guard) {
        return capacity.CheckAlone({"", run.trial.owner, {capacity.GuardWorker(guard, "")}});
      }));
  const Findings& findings = run.job.submission.findings;
  return capacity.GuardWorker(findings.model, findings.weights.model);
}

Result<WorkerSpec> ProvideJudge(PartRun& run) {
  const model::JudgeRef& judge = run.trial.plan.judge;
  const Capacity& capacity = run.with.options.capacity;
  Submission& model = run.job.submission;
  if (judge.kind == model::JudgeKind::kHosted) {
    JOUST_TRY(ProvideWriter(run));
    return capacity.WorkerOf(model);
  }
  std::optional<model::RewardHead> head;
  if (judge.kind == model::JudgeKind::kTrained) {
    head = JOUST_TRY(run.with.store.rewards().Get(judge.source)).head;
    model.settings.reward_formatter = head->formatter;
  }
  JOUST_TRY(ProvideScorer(run, DefaultJudges(), head, [&](const model::ModelFacts& facts) {
    return model::CheckJudgeLabels(judge.kind, facts.repo, facts.labels).and_then([&] {
      return capacity.CheckAlone({"", run.trial.owner, {capacity.JudgeWorker(facts, "")}});
    });
  }));
  return capacity.JudgeWorker(model.findings.model, model.findings.weights.model);
}

}  // namespace joust::control
