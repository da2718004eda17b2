#include "domain/submission.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "domain/source_kind.h"

namespace joust {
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
      return "Wait until the experiment that holds it ends.";
    case kFailed:
    case kTorndown:
      return "That is final: submit the model again.";
  }
  std::unreachable();
}

}  // namespace

bool Settings::is_hosted() const { return KindOfSource(model_repo) == SourceKind::kUpstream; }

std::string Describe(const Settings& settings) {
  if (!settings.is_blend()) return settings.model_repo;
  return fmt::format("a blend of {}", fmt::join(settings.members, ", "));
}

Result<> CheckTransition(std::string_view id, Status from, Status to) {
  if (std::ranges::contains(kTransitions, std::pair(from, to))) return {};
  return Fail(Code::kConflict, "{} is {}, so it cannot become {}. {}", id, kStatusNames[from],
              kStatusNames[to], WayForward(from));
}

}  // namespace joust
