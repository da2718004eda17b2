#pragma once

#include <map>
#include <stop_token>
#include <unordered_map>

#include "control/store/store.h"

namespace joust::control {

// A copy in memory of every battle that the arena has dealt to a person, and of each voter's
// standing. It takes 24 bytes for a battle, and about 200 for a voter. Not thread-safe.
class VoteLogCache {
 public:
  // Reads what has changed since the last call, and says whether anything has. It reads no more
  // once `stop` is requested.
  Result<bool> CatchUp(Store& store, const std::stop_token& stop = {});

  const arena::VoteLog& log() const { return log_; }

 private:
  Result<bool> ReadStandings(VoterStore& voters);
  void Put(const DealtVote& dealt);
  uint32_t NumberOfModel(const std::string& id);
  uint32_t NumberOfVoter(const DealtVote& dealt);
  arena::VoterStanding StandingOf(uint32_t voter) const;

  struct Origin {
    std::string key;
    bool unnamed = true;
  };
  using Standings = std::map<std::string, arena::VoterStanding>;

  std::optional<VoteCursors> cursors_;
  arena::VoteLog log_;  // A battle is at its number. The gaps have a count of 0.
  std::unordered_map<std::string, uint32_t> model_numbers_;
  std::unordered_map<std::string, uint32_t> voter_numbers_;
  std::vector<Origin> origins_{1};  // Of the log's voters.
  Standings of_voters_;             // Where it is not the ordinary one.
  Standings of_keys_;
};

}  // namespace joust::control
