#include "control/trial/parts.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace joust::control {
namespace {

std::string ActivityOf(const TrialPart& part, size_t turns) {
  const std::string turn =
      turns > 1 ? fmt::format(", turn {} of {}", part.phase / 2 + 1, turns) : "";
  switch (part.role) {
    case PartRole::kWriter:
      return "Writing replies" + turn;
    case PartRole::kUser:
      return "Writing the user's messages" + turn;
    case PartRole::kGuard:
      return "Checking safety";
    case PartRole::kJudge:
      return "Judging";
  }
  std::unreachable();
}

// Writers that have finished the present phase still count towards it.
bool SharesPhase(const TrialPart& part, const TrialPart& due) {
  return part.role == due.role && part.failure.empty();
}

}  // namespace

size_t FirstPhase(PartRole role, size_t turns) {
  const std::array phases{0UZ, 1UZ, 2 * turns - 1, 2 * turns};  // In the order of PartRole.
  return phases[std::to_underlying(role)];
}

void Advance(TrialPart& part, size_t turns) {
  part.done = !part.failure.empty() || part.phase + 2 >= FirstPhase(PartRole::kGuard, turns);
  if (!part.done) part.phase += 2;
  part.model.reserved.reset();
  part.model.progress.reset();
  part.model.findings.waiting.clear();
  part.progress.done = 0;
}

std::vector<const TrialPart*> DueParts(std::span<const TrialPart> parts) {
  std::vector<const TrialPart*> due;
  for (const TrialPart& part : parts) {
    if (part.done || (!due.empty() && part.phase > due.front()->phase)) continue;
    if (!due.empty() && part.phase < due.front()->phase) due.clear();
    due.push_back(&part);
  }
  return due;
}

const TrialPart* FindPart(std::span<const TrialPart> parts, PartRole role) {
  const auto found = std::ranges::find(parts, role, &TrialPart::role);
  return found == parts.end() ? nullptr : &*found;
}

std::string FailureOf(const Contender& contender, std::span<const TrialPart> parts) {
  if (!contender.has_model()) return "";
  const TrialPart& part = parts[contender.part];
  const auto own = part.failed_contenders.find(contender.name);
  return own == part.failed_contenders.end() ? part.failure : own->second;
}

Json ProgressOf(const TrialPlan& plan, std::span<const TrialPart> parts) {
  const std::vector<const TrialPart*> due = DueParts(parts);
  if (due.empty()) return {};
  PartProgress phase;
  for (const TrialPart& part : parts) {
    if (!SharesPhase(part, *due.front())) continue;
    phase.done += std::ranges::contains(due, &part) ? part.progress.done : part.progress.total;
    phase.total += part.progress.total;
    phase.computed += part.progress.computed;
    phase.spent += part.progress.spent;
  }

  std::string activity = ActivityOf(*due.front(), plan.turns);
  Seconds left{0};
  double running = 0;
  for (const TrialPart* part : due) {
    // A model that has not started is taken to be as fast as those that have.
    const PartProgress& rate = part->progress.computed > 0 ? part->progress : phase;
    const size_t remaining =
        part->progress.total - std::min(part->progress.total, part->progress.done);
    left += rate.spent * static_cast<double>(remaining) /
            static_cast<double>(std::max(rate.computed, 1UZ));
    running += part->model.reserved ? 1 : 0;
    if (const auto& step = part->model.progress) activity += fmt::format(" ({})", step->activity);
  }
  return {
      {"activity", activity},
      {"done", phase.done},
      {"total", phase.total},
      {"seconds_left", phase.computed > 0 ? Json(left.count() / std::max(running, 1.0)) : Json()}};
}

}  // namespace joust::control
