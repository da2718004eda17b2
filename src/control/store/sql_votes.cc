#include <algorithm>

#include "control/store/batcher.h"
#include "control/store/sql_parts.h"
#include "control/store/sql_tallies.h"
#include "control/store/sql_values.h"

namespace joust::control::sql {
namespace {

// It is the vote of the person who asked for the battle.
constexpr std::string_view kIsOwn =
    "battle = battles.id AND source = 'person' AND votes.voter = battles.voter";

constexpr std::string_view kVotedBattleColumns =
    "id, created, owner, user_id, conversation, a, a_reply, b, b_reply, conversation_id, "
    "votes.voter, source, verdict";

Result<VotedBattle> VotedBattleFrom(const Row& row) {
  model::Conversation conversation = JOUST_TRY(ConversationAt(row, 4));
  const arena::VoteSource source = JOUST_TRY(EnumAt(row, 11, arena::kVoteSourceNames));
  const arena::Verdict verdict = JOUST_TRY(EnumAt(row, 12, arena::kVerdictNames));
  return VotedBattle{{.id = row.Text(0),
                      .created = TimeAt(row, 1),
                      .owner = row.Text(2),
                      .user_id = row.Text(3),
                      .conversation = std::move(conversation),
                      .a = {row.Text(5), row.Text(6)},
                      .b = {row.Text(7), row.Text(8)},
                      .conversation_id = row.Text(9)},
                     {{row.Text(10), source}, verdict}};
}

Result<DealtBattle> DealtBattleFrom(const Row& row) {
  return DealtBattle{row.Text(0), TimeAt(row, 1), arena::kVerdictNames.Find(row.Text(2))};
}

std::string SelectDealt(std::string_view cursor) {
  return fmt::format(
      "SELECT number, a, b, votes.voter, {0}, "
      "CASE WHEN user_id = '' AND votes.voter = owner THEN 1 ELSE 0 END, conversation_id, verdict, "
      "{1} FROM votes JOIN battles ON id = battle WHERE {1} > ? AND source = 'person' "
      "ORDER BY {1} LIMIT ?",
      kKeyOfVote, cursor);
}

Result<DealtVote> DealtVoteFrom(const Row& row) {
  return DealtVote{.number = row.Integer(0),
                   .sides = {row.Text(1), row.Text(2)},
                   .voter = row.Text(3),
                   .key = row.Text(4),
                   .unnamed = row.Integer(5) != 0,
                   .conversation_id = row.Text(6),
                   .verdict = arena::kVerdictNames.Find(row.Text(7))};
}

Result<arena::LengthTally> TallyFrom(const Row& row) {
  return arena::LengthTally{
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

Result<> RequireSameVerdict(const std::string& stored, arena::Verdict verdict) {
  if (stored == arena::kVerdictNames[verdict]) return {};
  return Fail(Code::kConflict,
              "This battle already has the vote '{}', which is final. Start another battle.",
              stored);
}

// One call of CastOwn().
struct Ballot {
  static constexpr std::string_view kColumns =
      "number, verdict, battle, owner, user_id, a, b, note";
  // The same for SQLite's RETURNING, which cannot see the tables that an UPDATE has joined.
  static constexpr std::string_view kColumnsFromVote =
      "number, verdict, battle, (SELECT owner FROM battles WHERE id = battle), "
      "(SELECT user_id FROM battles WHERE id = battle), (SELECT a FROM battles WHERE id = battle), "
      "(SELECT b FROM battles WHERE id = battle), note";

  std::string_view battle_id;
  std::string_view owner;
  std::string_view user_id;  // Or empty for any.
  arena::Verdict verdict;
  std::string_view note;
  std::optional<Row> cast;  // The kColumns of its battle's vote, if its batch has cast that.

  bool IsFor(const Row& row) const {
    return row.Text(2) == battle_id && row.Text(3) == owner &&
           (user_id.empty() || row.Text(4) == user_id);
  }
};

class SqlVoteStore final : public VoteStore {
 public:
  explicit SqlVoteStore(Database& db) : db_(db) {}

  Result<Sides> CastOwn(const std::string& battle_id, const std::string& owner,
                        arena::Verdict verdict, const std::string& user_id,
                        std::string_view note) override {
    Ballot ballot{battle_id, owner, user_id, verdict, note};
    JOUST_TRY(ballots_.Submit(ballot));
    const Row vote = ballot.cast ? *ballot.cast : JOUST_TRY(EarlierVote(ballot));
    JOUST_TRY(RequireSameVerdict(vote.Text(1), verdict));
    return Sides{vote.Text(5), vote.Text(6), vote.Text(7)};
  }

  Result<> Deal(const std::string& battle_id, const arena::Voter& voter, Time now) override {
    if (JOUST_TRY(db_.Query("SELECT 1 FROM battles WHERE id = ?", {battle_id})).empty()) {
      return Fail(Code::kNotFound, "There is no battle '{}'. Check its id.", Excerpt(battle_id));
    }
    return db_.Execute(
        "INSERT INTO votes (battle, voter, source, dealt) VALUES (?, ?, ?, ?) ON CONFLICT DO "
        "NOTHING",
        {battle_id, voter.name, arena::kVoteSourceNames[voter.source], Stored(now)});
  }

  Result<> Cast(const std::string& battle_id, const arena::Vote& vote) override {
    const std::string_view source = arena::kVoteSourceNames[vote.voter.source];
    // A trial's votes take no place in the order, as they can be deleted.
    const std::string update = fmt::format(
        "UPDATE votes SET verdict = ?, voted = ?, note = ?, cast_order = "
        "CASE WHEN source = 'person' AND EXISTS (SELECT 1 FROM battles WHERE id = battle) THEN {} "
        "END "
        "WHERE battle = ? AND voter = ? AND source = ? AND verdict IS NULL RETURNING number",
        NextCastOrder(db_, "1"));
    return db_.Transact(Access::kVote, [&]() -> Result<> {
      JOUST_TRY(
          TallyNew(JOUST_TRY(db_.Query(update, {arena::kVerdictNames[vote.verdict], Stored(Now()),
                                                vote.note, battle_id, vote.voter.name, source}))));
      const std::vector<Row> stored = JOUST_TRY(
          db_.Query("SELECT verdict FROM votes WHERE battle = ? AND voter = ? AND source = ?",
                    {battle_id, vote.voter.name, source}));
      if (!stored.empty()) return RequireSameVerdict(stored[0].Text(0), vote.verdict);
      return Fail(Code::kNotFound, "The battle '{}' was not dealt to this voter. Check its id.",
                  Excerpt(battle_id));
    });
  }

  Result<std::vector<DealtBattle>> DealtTo(const arena::Voter& voter) override {
    return ReadAll(db_.Query(fmt::format("SELECT battle, dealt, verdict FROM votes "
                                         "WHERE {} AND source = ?2 ORDER BY number",
                                         kIsVoters),
                             {voter.name, arena::kVoteSourceNames[voter.source]}),
                   DealtBattleFrom);
  }

  // Votes commit in another order than that of their versions. A cursor may pass a version only
  // when no vote that holds an earlier one is under way, so this reads between votes.
  Result<Page<arena::LengthTally>> TalliesAfter(arena::VoteSource source, int64_t cursor) override {
    const std::string_view name = arena::kVoteSourceNames[source];
    const std::vector<Row> any = JOUST_TRY(db_.Query(
        "SELECT 1 FROM tallies WHERE version > ? AND source = ? LIMIT 1", {cursor, name}));
    if (any.empty()) return Page<arena::LengthTally>{.cursor = cursor};
    return PageOf(
        QueryBetweenVotes("SELECT a, b, length, a_wins, b_wins, ties, both_bad, version "
                          "FROM tallies WHERE version > ? AND source = ? ORDER BY version LIMIT ?",
                          {cursor, name, kPageRows}),
        TallyFrom, 7, cursor);
  }

  Result<Page<VotedBattle>> VotesAfter(arena::VoteSource source, int64_t cursor) override {
    const std::string select = fmt::format(
        "SELECT {}, number FROM votes JOIN battles ON id = battle "
        "WHERE number > ? AND source = ? AND verdict IS NOT NULL AND {} ORDER BY number LIMIT ?",
        kVotedBattleColumns, VoteCounts());
    return PageOf(db_.Query(select, {cursor, arena::kVoteSourceNames[source], kPageRows}),
                  VotedBattleFrom, 13, cursor);
  }

  Result<Page<DealtVote>> DealtAfter(int64_t cursor) override {
    return PageOf(db_.Query(SelectDealt("number"), {cursor, kPageRows}), DealtVoteFrom, 8, cursor);
  }

  // Between votes, as in TalliesAfter().
  Result<Page<DealtVote>> CastAfter(int64_t cursor) override {
    // The order makes PostgreSQL use the index, even before it has statistics of the column.
    const std::vector<Row> any = JOUST_TRY(db_.Query(
        "SELECT 1 FROM votes WHERE cast_order > ? ORDER BY cast_order LIMIT 1", {cursor}));
    if (any.empty()) return Page<DealtVote>{.cursor = cursor};
    return PageOf(QueryBetweenVotes(SelectDealt("cast_order"), {cursor, kPageRows}), DealtVoteFrom,
                  8, cursor);
  }

  Result<VoteCursors> End() override {
    const std::vector<Row> rows = JOUST_TRY(
        QueryBetweenVotes("SELECT (SELECT max(number) FROM votes), "
                          "(SELECT max(cast_order) FROM votes WHERE cast_order IS NOT NULL)",
                          {}));
    return VoteCursors{rows[0].Integer(0), rows[0].Integer(1)};
  }

 private:
  // Of several ballots for one battle, the database takes any one.
  Result<> CastAll(std::span<Ballot* const> batch) {
    std::vector<Parameter> values{Stored(Now())};
    int64_t place = 0;
    for (const Ballot* each : batch) {
      values.insert(values.end(), {each->battle_id, each->owner, each->user_id,
                                   arena::kVerdictNames[each->verdict], ++place, each->note});
    }
    const std::string update = fmt::format(
        "UPDATE votes SET voted = ?, verdict = column4, cast_order = {}, "
        "note = CASE has_texts WHEN 1 THEN column6 ELSE '' END "
        "FROM (VALUES {}) AS ballots, battles "
        "WHERE id = column1 AND owner = column2 AND column3 IN ('', user_id) AND {} "
        "AND verdict IS NULL RETURNING {}",
        NextCastOrder(db_, "column5"), Repeated("(?, ?, ?, ?, ?, ?)", batch.size()), kIsOwn,
        ByDialect(db_, Ballot::kColumnsFromVote, Ballot::kColumns));
    std::vector<Row> cast;
    JOUST_TRY(db_.Transact(Access::kVote, [&]() -> Result<> {
      cast = JOUST_TRY(db_.Run(update, values));
      return TallyNew(cast);
    }));
    for (Ballot* ballot : batch) {
      const auto own = std::ranges::find_if(cast, std::bind_front(&Ballot::IsFor, ballot));
      if (own != cast.end()) ballot->cast = *own;
    }
    return {};
  }

  Result<Row> EarlierVote(const Ballot& ballot) {
    std::vector<Row> rows = JOUST_TRY(db_.Query(
        fmt::format("SELECT {} FROM battles, votes WHERE id = ? AND {} AND verdict IS NOT NULL",
                    Ballot::kColumns, kIsOwn),
        {ballot.battle_id}));
    if (!rows.empty() && ballot.IsFor(rows[0])) return std::move(rows[0]);
    return Fail(Code::kNotFound,
                "You have no battle '{}'. Vote with the id, the key and the user of the call that "
                "began it.",
                Excerpt(ballot.battle_id));
  }

  // Each row starts with the number of a vote that this transaction has cast.
  Result<> TallyNew(const std::vector<Row>& cast) {
    if (cast.empty()) return {};
    std::vector<Parameter> numbers;
    numbers.reserve(cast.size());
    for (const Row& row : cast) numbers.emplace_back(row.Integer(0));
    return Tally(db_, fmt::format("number IN ({})", Repeated("?", numbers.size())), numbers, 1);
  }

  Result<std::vector<Row>> QueryBetweenVotes(std::string_view select,
                                             std::initializer_list<Parameter> parameters) {
    std::vector<Row> rows;
    JOUST_TRY(db_.Transact(Access::kRecount, [&]() -> Result<> {
      rows = JOUST_TRY(db_.Query(select, parameters));
      return {};
    }));
    return rows;
  }

  Database& db_;
  Batcher<Ballot> ballots_{db_, kCommitPace, std::bind_front(&SqlVoteStore::CastAll, this)};
};

}  // namespace

std::unique_ptr<VoteStore> MakeVoteStore(Database& db) {
  return std::make_unique<SqlVoteStore>(db);
}

}  // namespace joust::control::sql
