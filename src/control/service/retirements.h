#pragma once

#include <set>

#include "control/pipeline/options.h"
#include "control/service/vote_audit.h"
#include "control/submission/principal.h"

namespace joust::control {

// Deactivates the submissions that have lost. Never call it within a transaction.
class Retirements {
 public:
  // `changed` tells the pipeline to look at the store now.
  Retirements(Store& store, VoteAudit& audit, const EvaluationOptions& evaluation,
              ArenaOptions options, std::function<void()> changed)
      : store_(store),
        audit_(audit),
        evaluation_(evaluation),
        options_(std::move(options)),
        changed_(std::move(changed)) {}

  // What would happen now to each submission that battles. It changes nothing. Thread-safe.
  Result<std::vector<arena::RetirementDecision>> Review() const;

  // Acts on that for `ratings`, as far as the operator's mode allows. For one thread.
  Result<> Enforce(const arena::RatingSnapshot& ratings);

  // Those that an excluded voter's votes have helped to retire, and that the other votes would not.
  // Both are thread-safe.
  Result<std::vector<std::string>> CausedBy(const std::string& voter) const;
  Result<> Undo(const Principal& caller, std::span<const std::string> ids);  // It redeploys them.

 private:
  // As if `returning` battled too. Their decisions come last.
  Result<std::vector<arena::RetirementDecision>> Decide(const arena::RatingSnapshot& ratings,
                                                        std::span<const std::string> returning,
                                                        const arena::Quorum& quorum) const;

  Store& store_;
  VoteAudit& audit_;
  const EvaluationOptions& evaluation_;
  ArenaOptions options_;
  std::function<void()> changed_;
  std::set<std::string> warned_;  // In a dry run, each is told once.
};

}  // namespace joust::control
