// Votes in LMArena's columns: id, model_a, model_b, winner, judge and tstamp. ParseVotes() reads
// both formats back.
#pragma once

#include <string>

#include "arena/battle.h"

namespace joust::arena {

inline constexpr Names<Verdict, 4> kWinnerNames{{"model_a", "model_b", "tie", "tie (bothbad)"}};

// Each of these is one line with its end. The column `judge` has the voter's name, and `tstamp`
// the battle's start in seconds since 1970.
std::string VoteCsvHeader();
// No cell can run as a spreadsheet's formula.
std::string VoteCsvLine(const Battle& battle, const Vote& vote);
std::string VoteJsonLine(const Battle& battle, const Vote& vote);

}  // namespace joust::arena
