#include "store/sql_parts.h"
#include "store/sql_values.h"

namespace joust::sql {
namespace {

// Short enough that a page never keeps a vote waiting for long.
constexpr int64_t kPageRows = 1000;

constexpr std::string_view kBattleColumns =
    "id, created, owner, user_id, conversation, a, a_reply, b, b_reply, verdict, conversation_id";

// The conditions on a battle. PostgreSQL has an index of only the start of a voter's name.
constexpr std::string_view kIsCallers = "id = ?1 AND owner = ?2 AND ?3 IN ('', user_id)";
constexpr std::string_view kIsVoters = "voter = ?1 AND substr(voter, 1, 200) = substr(?1, 1, 200)";
constexpr std::string_view kCounts =
    "NOT EXISTS (SELECT 1 FROM exclusions WHERE exclusions.voter = battles.voter)";

Result<Battle> BattleFrom(const Row& row) {
  Conversation conversation = JOUST_TRY(ConversationAt(row, 4));
  return Battle{.id = row.Text(0),
                .created = TimeAt(row, 1),
                .owner = row.Text(2),
                .user_id = row.Text(3),
                .conversation = std::move(conversation),
                .a = {row.Text(5), row.Text(6)},
                .b = {row.Text(7), row.Text(8)},
                .verdict = kVerdictNames.Find(row.Text(9)),
                .conversation_id = row.Text(10)};
}

Result<LengthTally> TallyFrom(const Row& row) {
  return LengthTally{
      {row.Text(0), row.Text(1), row.Integer(3), row.Integer(4), row.Integer(5), row.Integer(6)},
      static_cast<int>(row.Integer(2))};
}

// The cursor is in the column after those that `read` takes.
template <typename T>
Result<Page<T>> PageOf(const Result<std::vector<Row>>& rows, Result<T> (*read)(const Row&),
                       size_t cursor_column, int64_t cursor) {
  std::vector<T> items = JOUST_TRY(ReadAll(rows, read));
  return Page<T>{std::move(items), rows->empty() ? cursor : rows->back().Integer(cursor_column)};
}

class SqlBattleStore final : public BattleStore {
 public:
  explicit SqlBattleStore(Database& db) : db_(db) {}

  Result<> Add(const Battle& battle) override {
    const int64_t length =
        LengthBucket(DecodeUtf8(battle.a.reply).size(), DecodeUtf8(battle.b.reply).size());
    return db_.Execute(
        "INSERT INTO battles (id, created, owner, user_id, conversation, a, a_reply, b, b_reply, "
        "conversation_id, voter, length) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {battle.id, Stored(battle.created), battle.owner, battle.user_id,
         DumpJson(ToJson(battle.conversation)), battle.a.submission_id, battle.a.reply,
         battle.b.submission_id, battle.b.reply, battle.conversation_id, battle.voter(), length});
  }

  Result<Battle> Vote(const std::string& battle_id, const std::string& owner, Verdict verdict,
                      const std::string& user_id) override {
    Battle battle;
    JOUST_TRY(db_.Transact(Access::kVote, [&]() -> Result<> {
      const auto voted =
          JOUST_TRY(db_.Query(fmt::format("UPDATE battles SET verdict = ?4, voted = ?5 "
                                          "WHERE {} AND verdict IS NULL RETURNING {}",
                                          kIsCallers, kBattleColumns),
                              {battle_id, owner, user_id, kVerdictNames[verdict], Stored(Now())}));
      battle = JOUST_TRY(voted.empty() ? Get(battle_id, owner, user_id) : BattleFrom(voted[0]));
      return voted.empty() ? Result<>()
                           : Tally(fmt::format("id = ?1 AND {}", kCounts), battle_id, 1);
    }));
    if (battle.verdict == verdict) return battle;
    return Fail(Code::kConflict,
                "This battle already has the vote '{}', which is final. Start another battle.",
                kVerdictNames[battle.verdict.value_or(verdict)]);
  }

  // Votes commit in another order than that of their versions. A cursor may pass a version only
  // when no vote that holds an earlier one is under way, so this reads between votes.
  Result<Page<LengthTally>> TalliesAfter(int64_t cursor) override {
    const int64_t latest = JOUST_TRY(db_.Query("SELECT max(version) FROM tallies"))[0].Integer(0);
    if (latest <= cursor) return Page<LengthTally>{.cursor = cursor};
    std::vector<Row> rows;
    JOUST_TRY(db_.Transact(Access::kRecount, [&]() -> Result<> {
      rows =
          JOUST_TRY(db_.Query("SELECT a, b, length, a_wins, b_wins, ties, both_bad, version "
                              "FROM tallies WHERE version > ? ORDER BY version LIMIT ?",
                              {cursor, kPageRows}));
      return {};
    }));
    return PageOf(std::move(rows), TallyFrom, 7, cursor);
  }

  Result<Page<Battle>> VotesAfter(int64_t cursor) override {
    return PageOf(db_.Query(fmt::format("SELECT {}, rowid FROM battles WHERE rowid > ? "
                                        "AND verdict IS NOT NULL AND {} ORDER BY rowid LIMIT ?",
                                        kBattleColumns, kCounts),
                            {cursor, kPageRows}),
                  BattleFrom, 11, cursor);
  }

  Result<int64_t> Exclude(const Exclusion& exclusion) override {
    const auto& [voter, time, by, reason] = exclusion;
    const std::string any = fmt::format("SELECT 1 FROM battles WHERE {} LIMIT 1", kIsVoters);
    if (JOUST_TRY(db_.Query(any, {voter})).empty()) {
      return Fail(Code::kNotFound,
                  "There is no voter '{}'. Name one as the judge column of exported votes does.",
                  Excerpt(voter));
    }
    return MoveVotes(voter, -1, [&] {
      return db_.Query(
          "INSERT INTO exclusions VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING voter",
          {voter, Stored(time), by, reason});
    });
  }

  Result<int64_t> Include(const std::string& voter) override {
    return MoveVotes(voter, 1, [&] {
      return db_.Query("DELETE FROM exclusions WHERE voter = ? RETURNING voter", {voter});
    });
  }

  Result<std::vector<Exclusion>> Exclusions() override {
    return ReadAll<Exclusion>(
        db_.Query("SELECT voter, time, admin, reason FROM exclusions ORDER BY time, voter"),
        [](const Row& row) -> Result<Exclusion> {
          return Exclusion{row.Text(0), TimeAt(row, 1), row.Text(2), row.Text(3)};
        });
  }

  Result<> CountAttempt(const std::string& submission_id, bool failed) override {
    return db_.Execute(
        fmt::format("INSERT INTO reliability (submission, attempts, failures) VALUES (?1, 1, ?2) "
                    "ON CONFLICT ({}) DO UPDATE SET attempts = reliability.attempts + 1, "
                    "failures = reliability.failures + ?2",
                    ByDialect(db_, "submission", "submission, stripe")),
        {submission_id, Stored(failed)});
  }

  Result<std::map<std::string, Reliability>> Reliabilities() override {
    std::map<std::string, Reliability> all;
    for (const Row& row : JOUST_TRY(db_.Query("SELECT submission, sum(attempts), sum(failures) "
                                              "FROM reliability GROUP BY submission"))) {
      all[row.Text(0)] = {row.Integer(1), row.Integer(2)};
    }
    return all;
  }

  Result<> AddRatingPoint(const std::string& submission_id, const RatingPoint& point) override {
    return db_.Execute(
        "INSERT INTO rating_history (submission, time, battles, rating, se) VALUES (?, ?, ?, ?, ?)",
        {submission_id, Stored(point.time), point.battles, point.rating, point.se});
  }

  Result<std::vector<RatingPoint>> RatingHistory(const std::string& submission_id) override {
    return ReadAll<RatingPoint>(
        db_.Query("SELECT time, battles, rating, se FROM rating_history WHERE submission = ? "
                  "ORDER BY number",
                  {submission_id}),
        [](const Row& row) -> Result<RatingPoint> {
          return RatingPoint{TimeAt(row, 0), row.Integer(1), row.Real(2), row.Real(3)};
        });
  }

  Result<std::map<std::string, int64_t>> BattlesAtLatestPoint() override {
    std::map<std::string, int64_t> battles;
    for (const Row& row : JOUST_TRY(db_.Query(
             "SELECT submission, battles FROM rating_history "
             "WHERE number IN (SELECT max(number) FROM rating_history GROUP BY submission)"))) {
      battles[row.Text(0)] = row.Integer(1);
    }
    return battles;
  }

 private:
  Result<Battle> Get(const std::string& id, const std::string& owner, const std::string& user_id) {
    const auto rows = JOUST_TRY(
        db_.Query(fmt::format("SELECT {} FROM battles WHERE {}", kBattleColumns, kIsCallers),
                  {id, owner, user_id}));
    if (!rows.empty()) return BattleFrom(rows[0]);
    return Fail(Code::kNotFound,
                "You have no battle '{}'. Vote with the id, the key and the user of the call that "
                "began it.",
                Excerpt(id));
  }

  // Adds the votes of the battles that `where` selects, in which ?1 is `value`, `sign` times.
  Result<> Tally(std::string_view where, const std::string& value, int64_t sign) {
    const std::string_view next_version =
        ByDialect(db_, "(SELECT coalesce(max(version), 0) FROM tallies) + row_number() OVER ()",
                  "nextval('tallies_version_seq')");
    return db_.Execute(fmt::format(R"sql(
      INSERT INTO tallies
      SELECT a, b, length,
             ?2 * count(*) FILTER (WHERE verdict = 'a'),
             ?2 * count(*) FILTER (WHERE verdict = 'b'),
             ?2 * count(*) FILTER (WHERE verdict = 'tie'),
             ?2 * count(*) FILTER (WHERE verdict = 'both_bad'), {}
      FROM battles WHERE verdict IS NOT NULL AND {} GROUP BY a, b, length
      ON CONFLICT (a, b, length) DO UPDATE SET
        a_wins = tallies.a_wins + excluded.a_wins, b_wins = tallies.b_wins + excluded.b_wins,
        ties = tallies.ties + excluded.ties, both_bad = tallies.both_bad + excluded.both_bad,
        version = excluded.version)sql",
                                   next_version, where),
                       {value, sign});
  }

  // The votes move only if `change` returns a row.
  Result<int64_t> MoveVotes(const std::string& voter, int64_t sign,
                            const std::function<Result<std::vector<Row>>()>& change) {
    int64_t moved = 0;
    JOUST_TRY(db_.Transact(Access::kRecount, [&]() -> Result<> {
      if (JOUST_TRY(change()).empty()) return {};
      const std::string count =
          fmt::format("SELECT count(verdict) FROM battles WHERE {}", kIsVoters);
      moved = JOUST_TRY(db_.Query(count, {voter}))[0].Integer(0);
      return Tally(kIsVoters, voter, sign);
    }));
    return moved;
  }

  Database& db_;
};

}  // namespace

std::unique_ptr<BattleStore> MakeBattleStore(Database& db) {
  return std::make_unique<SqlBattleStore>(db);
}

}  // namespace joust::sql
