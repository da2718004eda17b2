#pragma once

#include "arena/succession.h"
#include "control/service/record.h"
#include "control/submission/principal.h"

namespace joust::control {

// The model behind the name `champion`. It keeps its place until the votes show another to be
// better, it stops battling, or an admin says otherwise. Thread-safe, but never call it within a
// transaction.
class Champion {
 public:
  static constexpr size_t kMaxReasonBytes = 500;

  // All that it is given but the options of records must outlive it.
  Champion(Store& store, Leaderboard& leaderboard, VoteAudit& audit,
           const EvaluationOptions& evaluation, RecordOptions records)
      : store_(store),
        leaderboard_(leaderboard),
        audit_(audit),
        evaluation_(evaluation),
        records_(std::move(records)) {}

  // Nothing while no model battles. It fills a vacant place first.
  Result<std::optional<Submission>> Current();
  Result<std::vector<Standing>> Mark(std::vector<Standing> standings);

  // Gives the place to a challenger that has earned it in `ratings`, unless it is pinned.
  Result<> Review(const arena::RatingSnapshot& ratings);

  // {submission_id, pinned, challenge, history}, as docs/reference/champion.md has it.
  Result<Json> Show();

  // These are for admins, and answer as Show() does. If the votes would undo the change at once,
  // the first two pin it.
  Result<Json> Set(const Principal& caller, const std::string& id, bool pin,
                   const std::string& reason);
  Result<Json> RollBack(const Principal& caller, const std::string& reason);
  Result<Json> SetPinned(const Principal& caller, bool pinned, const std::string& reason);

 private:
  struct State {
    std::vector<Submission> entrants;
    ChampionChange latest;
    std::optional<Submission> holder;  // If it is among the entrants.
  };

  Result<State> Settle();
  Result<ChampionChange> Fill(const State& state);
  Result<std::optional<ChampionChange>> BetterClaim(const State& state);
  Result<std::vector<std::string>> Challengers(const std::vector<Submission>& entrants);
  Result<std::optional<arena::Challenge>> ChallengeTo(const std::string& id, const State& state);
  Result<State> SettleFor(const Principal& caller, const std::string& reason);
  Result<Json> Appoint(const State& state, ChampionChange change, const std::string& reason);
  Result<bool> Record(const State& state, ChampionChange change);

  Store& store_;
  Leaderboard& leaderboard_;
  VoteAudit& audit_;
  const EvaluationOptions& evaluation_;
  RecordOptions records_;
};

}  // namespace joust::control
