// Works out the deployment: which worker serves the submission, and how long its prompts may be.
#include "pipeline/stage.h"

namespace joust {

Result<> TemplateStage(Work& work) {
  const Findings& findings = work.submission.findings;
  const InputBudget budget =
      JOUST_TRY(BudgetInput(work.submission.settings.generation, findings.model.context_length));
  if (budget.warning) work.Say(*budget.warning, Level::kWarning);
  const WorkerSpec spec = SpecFor(findings.weights);
  work.Say(work.shop.deployer.Find(spec.name)
               ? fmt::format("It will share {}, which has the same weights.", spec.name)
               : fmt::format("It will be served by {}.", spec.name));
  return {};
}

}  // namespace joust
