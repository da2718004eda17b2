#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/file.h"
#include "base/names.h"
#include "control/deploy/deployer.h"
#include "control/pipeline/artifact_checker.h"
#include "control/service/circuit_breaker.h"
#include "control/store/store.h"

namespace joust::control {

enum class Problem : uint8_t { kDatabase, kDisk, kArtifacts, kModels, kNoModel };
inline constexpr Names<Problem, 5> kProblemNames{
    {"database", "disk", "artifacts", "models", "no_model"}};

// What is wrong with a running server. Anyone may read its messages, so they name no submission,
// path or host. All that it is given must outlive it.
class Health {
 public:
  using Findings = std::map<Problem, std::string>;  // Each with its cause and remedy.

  Health(Store& store, Deployer& deployer, const ArtifactChecker& artifacts,
         CircuitBreaker& breaker, Path data)
      : store_(store),
        deployer_(deployer),
        artifacts_(artifacts),
        breaker_(breaker),
        data_(std::move(data)) {}

  void Check();               // Looks again, which may wait for the database. For one thread.
  Findings Problems() const;  // As of the last look. It is thread-safe, and never waits.

 private:
  Result<> CheckDatabase();
  Result<> CheckModels(Findings& found);

  Store& store_;
  Deployer& deployer_;
  const ArtifactChecker& artifacts_;
  CircuitBreaker& breaker_;
  Path data_;
  Time last_write_;

  mutable std::mutex mutex_;  // It guards the rest.
  Findings problems_;
  Stopwatch since_check_;
};

}  // namespace joust::control
