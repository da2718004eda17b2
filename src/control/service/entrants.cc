#include "control/service/entrants.h"

#include <ranges>

namespace joust::control {

Result<std::vector<Submission>> Entrants(Store& store, const EvaluationOptions& evaluation) {
  std::vector<Submission> serving = *JOUST_TRY(store.Serving());
  std::erase_if(serving, [&](const Submission& each) {
    return !IsInRotation(each) || !evaluation.MayBattle(each);
  });
  return serving;
}

std::vector<std::string> IdsOf(std::span<const Submission> submissions) {
  return {std::from_range, std::views::transform(submissions, &Submission::id)};
}

}  // namespace joust::control
