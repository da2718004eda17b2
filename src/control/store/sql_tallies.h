// What the stores of votes and of voters have in common. The pieces of SQL are about a row of
// `votes` that is joined with its battle.
#pragma once

#include "control/store/sql.h"

namespace joust::control::sql {

// The voter is the first parameter. PostgreSQL has an index of only the start of a voter's name.
inline constexpr std::string_view kIsVoters =
    "votes.voter = ?1 AND substr(votes.voter, 1, 200) = substr(?1, 1, 200)";

// The name of the key behind it, which for a console login is part of the voter's name.
inline constexpr std::string_view kKeyOfVote =
    "CASE WHEN owner = '' AND substr(votes.voter, 1, 8) = 'account-' "
    "THEN substr(votes.voter, 9) ELSE owner END";

// Neither its voter nor its key is excluded.
const std::string& VoteCounts();

// The value of cast_order for the vote with this place in its statement, from 1.
std::string NextCastOrder(const Database& db, std::string_view place);

// Adds the votes that `where` selects to the tallies, `sign` times, if they count.
Result<> Tally(Database& db, std::string_view where, std::span<const Parameter> parameters,
               int sign);

}  // namespace joust::control::sql
