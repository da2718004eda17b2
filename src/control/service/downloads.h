#pragma once

#include "base/file.h"
#include "control/submission/submission.h"
#include "storage/artifacts/artifacts.h"

namespace joust::control {

// Hands out converted models. Thread-safe.
class Downloads {
 public:
  explicit Downloads(storage::Artifacts& artifacts) : artifacts_(artifacts) {}

  // The GGUF file of a submission that the caller owns. It may have to come from S3 first.
  Result<File> OpenWeights(const Principal& caller, const Submission& submission);

 private:
  storage::Artifacts& artifacts_;
};

}  // namespace joust::control
