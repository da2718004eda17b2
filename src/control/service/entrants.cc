#include "control/service/entrants.h"

#include <ranges>

namespace joust::control {

bool IsEntrant(const Submission& submission, const EvaluationOptions& evaluation) {
  return IsInRotation(submission) && evaluation.MayBattle(submission) &&
         !submission.settings.audience.is_private;
}

Result<std::vector<Submission>> Entrants(Store& store, const EvaluationOptions& evaluation) {
  std::vector<Submission> serving = *JOUST_TRY(store.Serving());
  std::erase_if(serving, [&](const Submission& each) { return !IsEntrant(each, evaluation); });
  return serving;
}

std::vector<std::string> IdsOf(std::span<const Submission> submissions) {
  return {std::from_range, std::views::transform(submissions, &Submission::id)};
}

}  // namespace joust::control
