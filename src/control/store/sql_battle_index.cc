#include "control/store/sql_battle_index.h"

#include <fmt/ranges.h>

#include <ranges>

#include "control/store/sql_values.h"

namespace joust::control::sql {
namespace {

// GIN finds all matches before it gives the first, and in no order. So in PostgreSQL a battle also
// has its block as a term, and a search goes from block to block until its page is full. It steps
// over whole groups of blocks that have no match. Terms are XORed with the number of their group,
// so no list of battles that GIN reads grows past the size of a group.
constexpr int64_t kBattlesInBlock = 8192;
constexpr int64_t kBlocksInGroup = 16;

std::string AsTokens(std::span<const SearchTerm> terms) {
  return fmt::format("{:x}", fmt::join(terms, " "));
}

Result<> RemoveFromIndex(Database& db, const std::string& list) {
  return db.Execute(fmt::format("DELETE FROM battle_terms WHERE {}",
                                IsAmong(db, ByDialect(db, "rowid", "battle"))),
                    {list});
}

}  // namespace

std::string IsAmong(const Database& db, std::string_view column) {
  return fmt::format("{} {}", column,
                     ByDialect(db, "IN (SELECT value FROM json_each(?1))", "= ANY (?1::bigint[])"));
}

std::string NumberList(const Database& db, std::span<const int64_t> numbers) {
  return fmt::format("{}{}{}", ByDialect(db, "[", "{"), fmt::join(numbers, ","),
                     ByDialect(db, "]", "}"));
}

Result<std::vector<Row>> SearchIndex(Database& db, std::span<const SearchTerm> terms, int64_t low,
                                     int64_t high, size_t limit) {
  if (db.dialect() == Dialect::kSqlite) {
    return db.Query(
        "SELECT rowid FROM battle_terms WHERE battle_terms MATCH ? AND rowid >= ? AND rowid <= ? "
        "ORDER BY rowid DESC LIMIT ?",
        {AsTokens(terms), low, high, Stored(limit)});
  }
  // MATERIALIZED and the sums keep the planner from walking through the table or its primary key,
  // past millions that do not match, in the hope of an early match.
  constexpr std::string_view kBlockByBlock = R"sql(
    SELECT number FROM generate_series(?2::bigint / ?7, ?3::bigint / ?7, -1) AS grp, LATERAL (
      SELECT array_agg(term # grp) AS wanted FROM unnest(?1::bigint[]) AS term
    ) AS of_group, LATERAL (
      SELECT generate_series(least(?2, grp * ?7 + ?7 - 1), greatest(?3, grp * ?7), -1) AS block
      WHERE grp = ?2 / ?7 OR EXISTS (
        WITH matches AS MATERIALIZED (SELECT FROM battle_terms WHERE terms @> wanted)
        SELECT FROM matches)
    ) AS blocks, LATERAL (
      SELECT battle + 0 AS number FROM battle_terms
      WHERE terms @> (wanted || block) AND battle + 0 BETWEEN ?4 AND ?5 ORDER BY 1 DESC LIMIT ?6
    ) AS found LIMIT ?6)sql";
  return db.Query(kBlockByBlock, {NumberList(db, terms), high / kBattlesInBlock,
                                  low / kBattlesInBlock, low, high, Stored(limit), kBlocksInGroup});
}

Result<> WriteToIndex(Database& db, const std::map<int64_t, std::vector<SearchTerm>>& battles) {
  JOUST_TRY(
      RemoveFromIndex(db, NumberList(db, std::vector(std::from_range, std::views::keys(battles)))));
  if (db.dialect() == Dialect::kSqlite) {
    for (const auto& [number, terms] : battles) {
      JOUST_TRY(db.Execute("INSERT INTO battle_terms (rowid, terms) VALUES (?, ?)",
                           {number, AsTokens(terms)}));
    }
    return {};
  }
  std::vector<std::string> rows;
  rows.reserve(battles.size());
  for (const auto& [number, terms] : battles) {
    const int64_t block = number / kBattlesInBlock;
    const auto in_group = [&](SearchTerm term) { return term ^ (block / kBlocksInGroup); };
    rows.push_back(fmt::format("({}, '{{{},{}}}')", number, block,
                               fmt::join(std::views::transform(terms, in_group), ",")));
  }
  // New entries wait in a list that every search would read whole.
  return db.RunScript(fmt::format(
      "INSERT INTO battle_terms VALUES {}; SELECT gin_clean_pending_list('battles_by_term')",
      fmt::join(rows, ",")));
}

Result<> Unindex(Database& db, std::span<const int64_t> battles) {
  const std::string list = NumberList(db, battles);
  JOUST_TRY(RemoveFromIndex(db, list));
  return db.Execute(
      fmt::format("INSERT INTO unindexed SELECT rowid FROM battles WHERE {}", IsAmong(db, "rowid")),
      {list});
}

}  // namespace joust::control::sql
