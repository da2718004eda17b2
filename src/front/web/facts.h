// Records and votes, arranged for a person to read.
#pragma once

#include <span>

#include "base/json.h"
#include "control/service/leaderboard.h"

namespace joust::front::web {

// A list of {title, code, rows}. A row is {label, values, differs}, with a value for each record.
// What no record has is left out.
Json FactsOf(std::span<const Json> records);

// {wins, draws, losses, total} for side a, the percentages at which a bar changes colour, and a
// link to the battles.
Json VotesView(const arena::PairTally& votes);

}  // namespace joust::front::web
