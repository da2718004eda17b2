#pragma once

#include <atomic>
#include <cmath>
#include <memory>
#include <mutex>

#include "control/pipeline/options.h"
#include "control/service/board.h"
#include "control/service/tally_cache.h"
#include "control/service/vote_audit.h"

namespace joust::control {

struct Standing {
  Submission submission;
  std::optional<arena::Rating> rating;  // Once it has a vote.
  std::optional<arena::Rating> controlled;
  Thumbs thumbs;
  Reliability reliability;
  std::optional<Estimate> estimate;
  std::optional<double> p_best;  // While it battles.
  bool is_champion = false;      // Champion::Mark() sets it.
};

// Keeps the ratings fitted to the votes, and their history. Thread-safe.
class Leaderboard {
 public:
  Leaderboard(Store& store, VoteAudit& audit, const EvaluationOptions& evaluation,
              std::optional<arena::Anchor> anchor)
      : store_(store), audit_(audit), evaluation_(evaluation), anchor_(std::move(anchor)) {}

  // Fits again if the votes or the entrants have changed, however long that takes.
  Result<std::shared_ptr<const Board>> Refresh();
  // The same while a fit is a matter of milliseconds. In a larger arena it is the board of the
  // last Refresh(), so that no request waits for a fit.
  Result<std::shared_ptr<const Board>> Current();
  // For pairing, which can do with a board that lacks the last votes. It takes the last one rather
  // than queue behind another thread's fit, or spend over a hundredth of the time on fitting.
  Result<std::shared_ptr<const Board>> Recent();

  Result<std::vector<Standing>> Rate(std::vector<Submission> submissions);

  // Oldest first. The last point is the present rating.
  Result<std::vector<RatingPoint>> HistoryOf(const std::string& id);

 private:
  Result<std::shared_ptr<const Board>> Refit();  // With `fitting_` held.
  Result<> ExtendHistories(const Board& board);

  Store& store_;
  VoteAudit& audit_;
  const EvaluationOptions& evaluation_;
  std::optional<arena::Anchor> anchor_;
  std::atomic<std::shared_ptr<const Board>> board_;
  std::atomic<bool> large_ = false;

  std::mutex fitting_;  // It guards the rest.
  TallyCache tallies_;
  std::vector<std::string> entrants_;
  VoteAudit::Ratings audited_;
  Stopwatch age_;
  Seconds paid_until_{-HUGE_VAL};  // The age by which Recent() will have earned its fits so far.
  bool behind_ = true;             // The board lacks something that the first three have.
  std::optional<std::map<std::string, int64_t>> charted_;  // Battles at each latest point.
};

}  // namespace joust::control
