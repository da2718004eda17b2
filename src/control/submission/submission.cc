#include "control/submission/submission.h"

#include <algorithm>
#include "base/text.h"

namespace joust::control {
namespace {

using enum Status;

constexpr auto kTransitions = std::to_array<std::pair<Status, Status>>({
    {kPending, kDeployed},
    {kPending, kFailed},
    {kPending, kInactive},  // Cancelled, or a redeployment that failed.
    {kDeployed, kInactive},
    {kDeployed, kProtected},
    {kProtected, kDeployed},
    {kInactive, kPending},
    {kInactive, kProtected},
    {kProtected, kInactive},
    {kInactive, kTorndown},
});

std::string_view WayForward(Status from) {
  switch (from) {
    case kPending:
    case kDeployed:
      return "Deactivate it first.";
    case kInactive:
      return "Redeploy it, or tear it down.";
    case kProtected:
      return "Wait until the experiment that uses it ends.";
    case kFailed:
    case kTorndown:
      return "That is final: submit the model again.";
  }
  std::unreachable();
}

}  // namespace

bool MaySee(const Viewer& viewer, const Submission& submission) {
  const auto& [is_private, readers] = submission.settings.audience;
  if (!is_private) return true;
  return viewer && (viewer->role == Role::kAdmin || viewer->name == submission.developer ||
                    std::ranges::contains(readers, viewer->name));
}

std::unexpected<Error> NoSuchSubmission(std::string_view id) {
  return Fail(Code::kNotFound, "There is no submission '{}'. `joust status` lists yours.",
              Excerpt(id));
}

Result<> CheckTransition(std::string_view id, Status from, Status to) {
  if (std::ranges::contains(kTransitions, std::pair(from, to))) return {};
  return Fail(Code::kConflict, "{} is {}, so it cannot become {}. {}", id, kStatusNames[from],
              kStatusNames[to], WayForward(from));
}

}  // namespace joust::control
