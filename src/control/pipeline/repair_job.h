#pragma once

#include <vector>

#include "control/pipeline/artifact_builder.h"

namespace joust::control {

// The JobHandler that converts a submission's missing or damaged artifacts again, from the commits
// that they were made from and under the same names. It changes nothing of the submission but its
// log, so it suits one that serves or is an experiment's arm. After a failure it goes on trying.
// Thread-safe.
struct RepairJob {
  ArtifactBuilder::Tools tools;
  std::vector<Path> private_folders;

  Result<> operator()(const Job& job, const std::stop_token& stop) const;
};

}  // namespace joust::control
