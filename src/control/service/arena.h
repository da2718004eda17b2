#pragma once

#include <map>
#include <mutex>
#include <set>

#include "control/pipeline/options.h"
#include "control/service/arena_options.h"
#include "control/service/circuit_breaker.h"
#include "control/service/leaderboard.h"
#include "control/service/rate_limiter.h"
#include "control/service/responder.h"
#include "control/service/storage_quota.h"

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
        CircuitBreaker& breaker, StorageQuota& quota, const EvaluationOptions& evaluation,
        ArenaOptions options, bool stores_texts);

  const ArenaOptions& options() const { return options_; }
  uint64_t battles_held() const { return battles_held_; }  // By this process.

  // Has two deployed submissions answer at once, and returns when both have. One that fails or
  // refuses has that counted against it, and the battle goes to another pair, up to three in all.
  Result<HeldBattle> StartBattle(const BattleCall& call, const ChatRequest& request);

 private:
  Result<> CheckRate(const std::string& owner, const std::string& user_id);
  using Lineup = std::vector<const Submission*>;  // It points into the list of those that serve.

  Result<Lineup> LineupOfPool(const BattleCall& call, const Lineup& visible,
                              std::vector<std::string>& warnings);
  // Whether its reply would not wait for a worker to start.
  Result<bool> IsReady(const Submission& submission, const std::set<std::string>& ready_workers);
  Result<Lineup> Contenders(Lineup deployed, const std::string& caller);
  Result<std::shared_ptr<const arena::Matchmaker>> MatchmakerFor(const Lineup& contenders);
  Result<std::pair<const Submission*, const Submission*>> PickSides(Lineup lineup,
                                                                    const std::string& caller);

  // A matchmaker, and what it was made of. Most battles can use that of the battle before.
  struct Matching {
    std::shared_ptr<const Board> board;
    std::vector<std::string> ids;
    arena::Matchmaker matchmaker;
  };

  // What one side of a pair made of the request.
  struct Attempt {
    const Submission* submission;
    Result<Answer> answer;
  };
  // Adds to `attempts`, whose last two are the battle if it succeeds.
  Result<> AskUntilBothReply(Lineup lineup, const ChatRequest& request,
                             std::vector<Attempt>& attempts);
  // For those that gave no battle.
  Result<> CountAttempts(std::span<const Attempt> attempts, bool any_replied,
                         const model::Caller& caller);

  Store& store_;
  Deployer& deployer_;
  Responder& responder_;
  Leaderboard& leaderboard_;
  CircuitBreaker& breaker_;
  StorageQuota& quota_;
  const EvaluationOptions& evaluation_;
  ArenaOptions options_;
  bool stores_texts_;
  std::optional<RateLimiter> limiter_;
  std::atomic<uint64_t> battles_held_ = 0;

  std::mutex mutex_;  // It guards the rest.
  std::shared_ptr<const Matching> latest_matching_;
  // By submission. Each battle asks about every model, and a worker's name takes a digest.
  std::map<std::string, std::pair<Weights, std::vector<std::string>>> worker_names_;
};

}  // namespace joust::control
