#include "control/pipeline/shared_evaluation.h"

#include "control/submission/reply_request.h"

namespace joust::control {
namespace {

// It clears the settings that are known not to matter, so that a new one counts until it is named
// here. Those that choose the weights have had their say in the artifacts' names.
model::Settings SettingsThatMatter(model::Settings settings) {
  settings.model_name.clear();
  settings.model_repo.clear();
  settings.model_base.clear();
  settings.reward_model.clear();
  settings.quantization = {};
  settings.runtime = {};
  settings.merge_adapter = false;
  settings.fix_mistral_regex = false;
  settings.audience = {};
  return settings;
}

}  // namespace

bool RepliesAlike(const Submission& a, const Submission& b) {
  return a.findings.weights == b.findings.weights && PicksLongest(a) == PicksLongest(b) &&
         SettingsThatMatter(a.settings) == SettingsThatMatter(b.settings);
}

Result<std::optional<Submission>> FindEvaluatedTwin(
    Store& store, SubmissionJob& job, const std::function<bool(const Findings&)>& fits) {
  const Submission& own = job.submission;
  if (own.findings.evaluates_alone) return std::nullopt;
  std::string under_way;
  bool earlier = true;  // Only a later one waits, so that two cannot wait for each other.
  for (Submission& other : JOUST_TRY(store.ListSubmissions({}))) {
    if (other.id == own.id) earlier = false;
    if (other.id == own.id || !RepliesAlike(own, other)) continue;
    if (!MaySee(Principal{own.developer}, other)) continue;  // The log would name it.
    if (fits(other.findings)) return std::move(other);
    const bool running =
        other.stage == own.stage && other.progress && other.findings.waiting.empty();
    // The reason for a wait is public.
    if (earlier && running)
      under_way = other.settings.audience.is_private ? "A private submission" : other.id;
  }
  if (under_way.empty()) return std::nullopt;
  if (own.reserved) {  // From before an interruption. The other may need that room.
    job.submission.reserved.reset();
    JOUST_TRY(job.Save());
  }
  return job.Wait(
      "a shared result",
      fmt::format("{} has the same weights and settings, and is being measured.", under_way));
}

}  // namespace joust::control
