#pragma once

#include <span>
#include <stop_token>
#include <string>

#include "base/file.h"
#include "control/store/store.h"
#include "storage/artifacts/artifacts.h"

namespace joust::control {

// One run of a submission's job: the copy of the submission that its stages change, and their way
// to store it and to speak to its owner. Whatever it stores fails with kConflict once the lease is
// void. For one thread.
class SubmissionJob {
 public:
  // Where its work is stored.
  struct Storage {
    std::function<Result<>(const Submission&)> save;
    std::function<Result<>(const Submission&)> save_findings;
    std::function<Result<>(Level, const std::string&)> log;
  };

  // `store` and `private_folders` must outlive it.
  SubmissionJob(Store& store, const Submission& current, const Lease& lease, std::stop_token stop,
                std::span<const Path> private_folders = {});
  // For a trial's model, which goes through the same stages and is stored with the trial.
  SubmissionJob(Storage storage, Submission current, Lease lease, std::stop_token stop,
                std::span<const Path> private_folders)
      : submission(std::move(current)),
        storage_(std::move(storage)),
        lease_(std::move(lease)),
        stop_(std::move(stop)),
        private_folders_(private_folders) {}

  const Lease& lease() const { return lease_; }
  const std::stop_token& stop() const { return stop_; }  // The server stops, or the lease is lost.
  bool Stopped() const { return stop_.stop_requested(); }

  Result<> Save() const;
  // With the progress. It is cheap enough for each step of a stage.
  Result<> SaveFindings() const;
  void ShowProgress(const Progress& progress);

  // To the submission's log, and to the server's.
  void Log(const std::string& text, Level level = Level::kInfo) const;
  std::string WithoutPrivateFolders(std::string text) const;  // They become "...".

  // What a stage returns to give up its slot, and to be run again a little later. Each new reason
  // is logged.
  std::unexpected<Error> Wait(std::string_view what, const std::string& reason);
  bool waits() const { return waits_; }
  // The same for an outage of S3. Its cause may name hosts, so only the operator's log has that.
  std::unexpected<Error> WaitForS3(const Error& cause);

  // Fails if work with this outcome has neither passed nor failed, so that the job must run again.
  Result<> CheckConcluded(const Result<>& outcome) const;

  Submission submission;

 private:
  Storage storage_;
  Lease lease_;
  std::stop_token stop_;
  std::span<const Path> private_folders_;
  bool waits_ = false;
};

// Whether the database or S3 was at fault. No stage fails for that, or settles for less.
inline bool IsStorageOutage(const Error& error) {
  return IsOutage(error) || storage::IsS3Outage(error);
}

}  // namespace joust::control
