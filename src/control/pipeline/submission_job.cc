#include "control/pipeline/submission_job.h"

#include <utility>

#include "base/text.h"

namespace joust::control {

SubmissionJob::SubmissionJob(Store& store, const Submission& current, const Lease& lease,
                             std::stop_token stop, std::span<const Path> private_folders)
    : SubmissionJob({std::bind_front(&Store::SaveWork, &store, lease),
                     std::bind_front(&Store::SaveFindings, &store, lease),
                     std::bind_front(&Store::LogWork, &store, lease, current.id)},
                    current, lease, std::move(stop), private_folders) {}

Result<> SubmissionJob::Save() const { return storage_.save(submission); }

Result<> SubmissionJob::SaveFindings() const { return storage_.save_findings(submission); }

void SubmissionJob::ShowProgress(const Progress& progress) {
  submission.progress = progress;
  // A lost lease or a failing store will stop the next save that matters.
  std::ignore = SaveFindings();
}

void SubmissionJob::Log(const std::string& text, Level level) const {
  if (Stopped()) return;
  joust::Log(Level::kInfo, fmt::format("{}: {}", submission.id, text));
  const Result<> logged = storage_.log(level, WithoutPrivateFolders(text));
  if (!logged && logged.error().code != Code::kConflict) LogIfFailed(logged);
}

std::string SubmissionJob::WithoutPrivateFolders(std::string text) const {
  for (const Path& folder : private_folders_) {
    if (folder.has_relative_path()) text = ReplaceAll(text, (folder / "").native(), ".../");
  }
  return text;
}

std::unexpected<Error> SubmissionJob::Wait(std::string_view what, const std::string& reason) {
  constexpr Seconds kBetweenTries{2};
  if (std::exchange(submission.findings.waiting, reason) != reason) {
    Log(fmt::format("It has to wait for {}. {}", what, reason));
    ShowProgress({fmt::format("Waiting for {}", what), 0, 1});
  }
  waits_ = true;
  return Fail({.code = Code::kBusy, .retry_after = kBetweenTries}, "{}", reason);
}

std::unexpected<Error> SubmissionJob::WaitForS3(const Error& cause) {
  const std::string reason = "S3 is unavailable, and is tried until it answers.";
  if (submission.findings.waiting != reason) joust::Log(Level::kError, cause.message);
  return Wait("S3", reason);
}

Result<> SubmissionJob::CheckConcluded(const Result<>& outcome) const {
  if (Stopped()) return Fail(Code::kCancelled, "The job was stopped.");
  if (outcome) return {};
  const Error& error = outcome.error();
  // Our own conflicts, such as a lost lease, pass by themselves. The Hub's do not.
  const bool raced = error.code == Code::kConflict && error.origin != Origin::kHub;
  return waits_ || IsOutage(error) || raced ? outcome : Result<>();
}

}  // namespace joust::control
