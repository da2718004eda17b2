#pragma once

#include <vector>

#include "arena/vote_log.h"
#include "base/records/reader.h"

namespace joust::arena {

// Counts the votes in a file, in any of the forms that docs/reference/files.md lists. A record that
// is no vote between two models is left out with a warning. Any other doubt is an error.
Result<std::vector<PairTally>> ParseVotes(const records::Source& source);

// The columns that hold a vote's voter and its conversation. One without a name is not read.
struct VoteKeys {
  records::Column voter;
  records::Column conversation;
};

struct VoteFile {
  std::vector<PairTally> tallies;  // As ParseVotes() gives them.
  VoteLog log;                     // In the order of the file, with the skipped battles.
};

// ParseVotes(), keeping each vote. It fails unless the named columns are there.
Result<VoteFile> ParseVoteFile(const records::Source& source, const VoteKeys& keys);

}  // namespace joust::arena
