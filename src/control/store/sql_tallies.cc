#include "control/store/sql_tallies.h"

#include "control/store/sql_values.h"

namespace joust::control::sql {

const std::string& VoteCounts() {
  static const std::string condition = fmt::format(
      "NOT EXISTS (SELECT 1 FROM exclusions WHERE exclusions.voter = votes.voter AND whole_key = "
      "0) "
      "AND NOT EXISTS (SELECT 1 FROM exclusions WHERE exclusions.voter = ({}) || '/*' "
      "AND whole_key = 1)",
      kKeyOfVote);
  return condition;
}

std::string NextCastOrder(const Database& db, std::string_view place) {
  if (db.dialect() == Dialect::kPostgres) return "nextval('votes_cast_order_seq')";
  return fmt::format(
      "(SELECT coalesce(max(cast_order), 0) FROM votes WHERE cast_order IS NOT NULL) + {}", place);
}

// Every server locks the rows in the same order.
Result<> Tally(Database& db, std::string_view where, std::span<const Parameter> parameters,
               int sign) {
  const std::string_view next_version =
      ByDialect(db, "(SELECT coalesce(max(version), 0) FROM tallies) + row_number() OVER ()",
                "nextval('tallies_version_seq')");
  const std::string upsert = fmt::format(R"sql(
      INSERT INTO tallies (a, b, length, source, a_wins, b_wins, ties, both_bad, version)
      SELECT a, b, length, source,
             {0} * count(*) FILTER (WHERE verdict = 'a'),
             {0} * count(*) FILTER (WHERE verdict = 'b'),
             {0} * count(*) FILTER (WHERE verdict = 'tie'),
             {0} * count(*) FILTER (WHERE verdict = 'both_bad'), {1}
      FROM votes JOIN battles ON id = battle WHERE verdict IS NOT NULL AND {2} AND {3}
      GROUP BY a, b, length, source ORDER BY a, b, length, source
      ON CONFLICT (a, b, length, source) DO UPDATE SET
        a_wins = tallies.a_wins + excluded.a_wins, b_wins = tallies.b_wins + excluded.b_wins,
        ties = tallies.ties + excluded.ties, both_bad = tallies.both_bad + excluded.both_bad,
        version = excluded.version)sql",
                                         sign, next_version, where, VoteCounts());
  JOUST_TRY(db.Run(upsert, parameters));
  return {};
}

}  // namespace joust::control::sql
