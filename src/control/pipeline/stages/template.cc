#include "control/pipeline/allocations.h"
#include "control/pipeline/stages.h"
#include "model/format_check.h"
#include "model/reward_format.h"
#include "model/reward_head.h"

namespace joust::control {
namespace {

void SettleHostedFormat(SubmissionJob& job) {
  model::ResolveHostedFormatter(job.submission.settings);
  job.Log("The memory and prompt templates make its system message.");
}

void SettleFormat(SubmissionJob& job) {
  model::Settings& settings = job.submission.settings;
  const model::ModelFacts& model = job.submission.findings.model;
  if (settings.auto_formatter) {
    const model::FormatPreset& preset = model::ResolveAutoFormatter(model, settings);
    job.Log(
        &preset == model::FormatPresets().data()
            ? "The formatter is Chaiverse's default, because the repo has no known chat template."
            : fmt::format("The formatter is '{}', as in the chat template.", preset.name));
  }
  for (const std::string& problem : model::FindFormatProblems(model, settings)) {
    job.Log(problem, Level::kWarning);
  }
  if (const auto choice = model::DescribeMistralRegex(model, true);
      choice && settings.fix_mistral_regex) {
    job.Log(*choice);
  }
}

// The worker chooses it, from the same facts. A trained model has brought its own formatter.
void DescribeRewardFormat(const SubmissionJob& job) {
  const model::Settings& settings = job.submission.settings;
  const model::ModelFacts& reward = job.submission.findings.reward;
  if (model::TrainedName(settings.reward_model)) return;
  if (const auto problem = model::FindRewardFormatProblem(reward, settings.reward_formatter)) {
    job.Log(*problem, Level::kWarning);
  }
  if (const std::string preset = model::RewardPreset(reward, settings.reward_formatter);
      !preset.empty()) {
    job.Log(
        fmt::format("The reward model reads the format '{}', as in its chat template. It is "
                    "not given the memory, the scene or system messages.",
                    preset));
  }
}

}  // namespace

Result<> TemplateStage::operator()(SubmissionJob& job) const {
  const Submission& submission = job.submission;
  const Allocation wanted = JOUST_TRY(AllocationOf(store, reservations.capacity, submission));
  const std::string& worker = wanted.workers.front().name;
  const bool shared = deployer.Find(worker).has_value();
  if (const auto obstacle = JOUST_TRY(reservations.Reserve(job, wanted)))
    return job.Wait("room", *obstacle);
  if (submission.settings.is_blend()) {
    job.Log("It will be served by its members' workers.");
    return {};
  }

  const model::InputBudget budget = JOUST_TRY(
      model::BudgetInput(submission.settings.generation, submission.findings.model.context_length));
  if (budget.warning) job.Log(*budget.warning, Level::kWarning);
  submission.settings.is_hosted() ? SettleHostedFormat(job) : SettleFormat(job);
  DescribeRewardFormat(job);
  job.Log(shared ? fmt::format("It will share {}, which has the same {}.", worker,
                               submission.findings.weights.adapter.empty() ? "weights" : "base")
                 : fmt::format("It will be served by {}.", worker));
  return {};
}

}  // namespace joust::control
