// Single votes, with who cast them and on what. Tallies are enough for a rating, but not for
// finding out how far its votes are independent.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "arena/battle.h"

namespace joust::arena {

// Where several apply, the last of them holds.
enum class VoterStanding : uint8_t {
  kOrdinary,
  kCleared,  // An admin has put their votes back, so they are not screened again.
  kTrusted,  // Likewise, and each of their votes counts as that of another voter.
  kExcluded,
};
inline constexpr Names<VoterStanding, 4> kVoterStandingNames{
    {"ordinary", "cleared", "trusted", "excluded"}};

struct LoggedVoter {
  std::string name;
  VoterStanding standing = VoterStanding::kOrdinary;
};

// A battle that was dealt to a voter. It is small, as a server holds millions.
struct LoggedVote {
  static constexpr uint32_t kUnknown = 0;  // A voter or a conversation that no other vote shares.
  static constexpr float kSkipped = -1;

  uint32_t a = 0;  // Both are indexes into the log's models.
  uint32_t b = 0;
  uint32_t voter = kUnknown;         // An index into its voters.
  uint32_t conversation = kUnknown;  // Any number.
  float score = kSkipped;            // The share of the win that went to `a`.
  float count = 1;                   // How many such battles it stands for. It may be none.

  bool is_vote() const { return score >= 0 && count > 0; }
};

float ScoreOf(Verdict verdict);

struct VoteLog {
  std::vector<std::string> models;
  std::vector<LoggedVoter> voters{{.standing = VoterStanding::kTrusted}};  // The first is kUnknown.
  std::vector<LoggedVote> votes;  // In the order of dealing.
  bool has_sides = true;          // Side a is a place on the screen.

  VoterStanding StandingOf(const LoggedVote& vote) const { return voters[vote.voter].standing; }
  bool Counts(const LoggedVote& vote) const {
    return vote.is_vote() && StandingOf(vote) != VoterStanding::kExcluded;
  }
  // kUnknown for a trusted voter.
  uint32_t VoterOf(const LoggedVote& vote) const {
    return StandingOf(vote) == VoterStanding::kTrusted ? LoggedVote::kUnknown : vote.voter;
  }

  std::vector<PairTally> Tallies() const;  // Of the votes that count.

  // Calls `visit` with the ascending indexes of each set of battles that share a key other than 0.
  void ForEachGroup(const std::function<uint64_t(const LoggedVote&)>& key_of,
                    const std::function<void(std::span<const uint32_t>)>& visit) const;
};

// A rating for each of the log's models, in points around zero, which a weak prior keeps finite. It
// comes from the votes that count, but for those of the voters that `left_out` marks.
std::vector<double> RoughRatings(const VoteLog& log, const std::vector<bool>& left_out);

}  // namespace joust::arena
