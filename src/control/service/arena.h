#pragma once

#include "control/pipeline/options.h"
#include "control/service/arena_options.h"
#include "control/service/circuit_breaker.h"
#include "control/service/leaderboard.h"
#include "control/service/rate_limiter.h"
#include "control/service/responder.h"

namespace joust::control {

// Blind battles. Thread-safe.
class Arena {
 public:
  // All that it is given must outlive it.
  Arena(Store& store, Deployer& deployer, Responder& responder, Leaderboard& leaderboard,
        const EvaluationOptions& evaluation, ArenaOptions options);

  const ArenaOptions& options() const { return options_; }
  uint64_t battles_held() const { return battles_held_; }  // By this process.

  // Has two deployed submissions answer at once, and returns when both have. If either fails there
  // is no battle, and that counts against it. Only `owner` can vote on the result.
  Result<arena::Battle> StartBattle(const std::string& owner, const ChatRequest& request);

 private:
  Result<> CheckRate(const std::string& owner, const std::string& user_id);
  // These two point into `serving`.
  Result<std::vector<const Submission*>> Contenders(std::span<const Submission> serving);
  Result<std::pair<const Submission*, const Submission*>> PickSides(
      std::span<const Submission> serving);
  Result<> Count(const std::string& id, const Result<Answer>& own, const Result<Answer>& rival);

  Store& store_;
  Deployer& deployer_;
  Responder& responder_;
  Leaderboard& leaderboard_;
  const EvaluationOptions& evaluation_;
  ArenaOptions options_;
  std::optional<RateLimiter> limiter_;
  CircuitBreaker breaker_;
  std::atomic<uint64_t> battles_held_ = 0;
};

}  // namespace joust::control
