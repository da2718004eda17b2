// The inverted index of battles: FTS5 in SQLite, and GIN in PostgreSQL. It knows a battle by its
// rowid.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "control/store/battle_terms.h"
#include "control/store/sql.h"

namespace joust::control::sql {

// A condition that `column` is in the list that is the first parameter, as NumberList() spells it.
std::string IsAmong(const Database& db, std::string_view column);
std::string NumberList(const Database& db, std::span<const int64_t> numbers);

// The highest `limit` numbers from `low` to `high` of the battles that have all the terms, of which
// there is at least one. The highest comes first.
Result<std::vector<Row>> SearchIndex(Database& db, std::span<const SearchTerm> terms, int64_t low,
                                     int64_t high, size_t limit);

// Call these two within a transaction of the kind kIndex. The first replaces the battles' terms.
// The second removes them, and queues the battles.
Result<> WriteToIndex(Database& db, const std::map<int64_t, std::vector<SearchTerm>>& battles);
Result<> Unindex(Database& db, std::span<const int64_t> battles);

}  // namespace joust::control::sql
