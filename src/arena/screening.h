// Finds voters whose votes follow something other than the replies. docs/reference/voters.md has
// the tests, and what they cannot catch.
#pragma once

#include <string>
#include <vector>

#include "arena/vote_log.h"

namespace joust::arena {

struct FlaggedVoter {
  uint32_t voter = 0;    // An index into the log's voters.
  std::string evidence;  // Whole sentences.
};

// The ordinary voters who skip to one model's battles, or keep choosing one side, each once. The
// tests allow for any number of looks.
std::vector<FlaggedVoter> ScreenVoters(const VoteLog& log);

// Has their votes count no longer.
void ExcludeVoters(std::span<const FlaggedVoter> flagged, VoteLog& log);

}  // namespace joust::arena
