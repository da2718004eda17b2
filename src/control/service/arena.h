#pragma once

#include "control/pipeline/options.h"
#include "control/service/arena_options.h"
#include "control/service/circuit_breaker.h"
#include "control/service/leaderboard.h"
#include "control/service/rate_limiter.h"
#include "control/service/responder.h"

namespace joust::control {

// Who asks for a battle, and among which models.
struct BattleCall {
  std::string owner;  // The name of the key, which alone can vote on it. The console has none.
  Viewer viewer;      // Only what they may see takes part.
  // If it is not empty, the ids from which the sides are drawn. Some of a pool may have stopped
  // battling, so long as two are left.
  std::vector<std::string> pool;
};

struct HeldBattle {
  arena::Battle battle;
  std::vector<std::string> warnings;  // They name the members of the pool that cannot battle.
};

// Blind battles. Thread-safe.
class Arena {
 public:
  // All that it is given must outlive it.
  Arena(Store& store, Deployer& deployer, Responder& responder, Leaderboard& leaderboard,
        const EvaluationOptions& evaluation, ArenaOptions options, bool stores_texts);

  const ArenaOptions& options() const { return options_; }
  uint64_t battles_held() const { return battles_held_; }  // By this process.

  // Has two deployed submissions answer at once, and returns when both have. If either fails there
  // is no battle, and that counts against it.
  Result<HeldBattle> StartBattle(const BattleCall& call, const ChatRequest& request);

 private:
  Result<> CheckRate(const std::string& owner, const std::string& user_id);
  using Lineup = std::vector<const Submission*>;  // It points into the list of those that serve.

  Result<Lineup> LineupOfPool(const BattleCall& call, const Lineup& visible,
                              std::vector<std::string>& warnings);
  Result<Lineup> Contenders(Lineup deployed);
  Result<std::pair<const Submission*, const Submission*>> PickSides(Lineup lineup);
  Result<> Count(const std::string& id, const Result<Answer>& own, const Result<Answer>& rival);

  Store& store_;
  Deployer& deployer_;
  Responder& responder_;
  Leaderboard& leaderboard_;
  const EvaluationOptions& evaluation_;
  ArenaOptions options_;
  bool stores_texts_;
  std::optional<RateLimiter> limiter_;
  CircuitBreaker breaker_;
  std::atomic<uint64_t> battles_held_ = 0;
};

}  // namespace joust::control
