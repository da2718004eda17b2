#include "control/trial/cost.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "control/trial/conclusion.h"

namespace joust::control {

size_t DefaultMaxVerdicts(size_t contenders, size_t conversations) {
  constexpr size_t kLeastForEach = 30;
  const size_t possible = contenders * (contenders - 1) / 2 * conversations;
  return std::min(possible, (contenders * std::max(conversations, kLeastForEach) + 1) / 2);
}

Json CostOf(const TrialPlan& plan, std::span<const TrialPart> parts) {
  constexpr size_t kManyReplies = 5000;
  constexpr size_t kManyHostedCalls = 1000;
  const size_t each = plan.conversations * plan.turns;
  const size_t verdicts = plan.has_judge() ? plan.max_verdicts : 0;
  size_t replies = 0;
  size_t tokens = 0;
  size_t hosted_calls = plan.judge.kind == model::JudgeKind::kHosted ? 2 * verdicts : 0;
  for (const Contender& contender : plan.contenders) {
    if (!contender.has_model()) continue;
    const model::GenerationParams& params = contender.settings.generation;
    replies += each;
    tokens += each * params.best_of * params.max_output_tokens;
    if (contender.settings.is_hosted()) hosted_calls += each * params.best_of;
  }
  if (const TrialPart* user = FindPart(parts, PartRole::kUser);
      user && user->model.settings.is_hosted()) {
    hosted_calls += plan.contenders.size() * (each - plan.conversations);
  }
  const size_t models = std::ranges::count(parts, PartRole::kWriter, &TrialPart::role);

  std::string summary = fmt::format("{} on {}{}: at most {} from {}, with {} in all, and {}.",
                                    Counted(plan.contenders.size(), "contender"),
                                    Counted(plan.conversations, "conversation"),
                                    plan.turns > 1 ? fmt::format(" for {} turns", plan.turns) : "",
                                    Counted(replies, "reply", "replies"), Counted(models, "model"),
                                    Counted(tokens, "token"), Counted(verdicts, "verdict"));
  if (hosted_calls > 0) {
    summary += fmt::format(" Hosted models are asked for at most {}, which their hosts may bill.",
                           Counted(hosted_calls, "answer"));
  }
  return {{"contenders", plan.contenders.size()},
          {"conversations", plan.conversations},
          {"turns", plan.turns},
          {"models", models},
          {"replies", replies},
          {"tokens", tokens},
          {"verdicts", verdicts},
          {"hosted_calls", hosted_calls},
          {"is_large", replies + verdicts > kManyReplies || hosted_calls > kManyHostedCalls},
          {"summary", summary}};
}

}  // namespace joust::control
