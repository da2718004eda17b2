#include <algorithm>
#include <map>

#include "control/store/sql_battle_index.h"
#include "control/store/sql_parts.h"
#include "control/store/sql_tallies.h"
#include "control/store/sql_values.h"

namespace joust::control {

std::unexpected<Error> NoSuchBattle(std::string_view id) {
  return Fail(Code::kNotFound, "There is no battle '{}' that you may read. Check its id.",
              Excerpt(id));
}

namespace sql {
namespace {

// A row for each vote that has been cast, and one for a battle without any. Newest first.
std::string SelectBattles(std::string_view where, bool with_texts) {
  return fmt::format(R"sql(
      SELECT battles.rowid, id, created, owner, user_id, a, a_flaws, b, b_flaws, conversation_id,
             given_conversation_id, tags, has_texts, bot_name, depth, {0},
             votes.voter, source, verdict, voted, CASE WHEN {1} THEN 1 ELSE 0 END,
             CASE WHEN (user_id = '' AND votes.voter = owner) OR EXISTS (
               SELECT 1 FROM approvals WHERE standing = 'trusted'
                 AND approvals.voter IN (votes.voter, ({2}) || '/*')) THEN 1 ELSE 0 END
      FROM battles LEFT JOIN votes ON battle = id AND verdict IS NOT NULL
      WHERE {3} ORDER BY battles.rowid DESC, number)sql",
                     with_texts ? "conversation, a_reply, b_reply, note" : "'{}', '', '', ''",
                     VoteCounts(), kKeyOfVote, where);
}

Result<StoredBattle> StoredBattleFrom(const Row& row) {
  StoredBattle stored{
      .number = row.Integer(0),
      .battle = {.id = row.Text(1),
                 .created = TimeAt(row, 2),
                 .owner = row.Text(3),
                 .user_id = row.Text(4),
                 .a = {row.Text(5), row.Text(16), static_cast<uint32_t>(row.Integer(6))},
                 .b = {row.Text(7), row.Text(17), static_cast<uint32_t>(row.Integer(8))},
                 .conversation_id = row.Text(9),
                 .given_conversation_id = row.Text(10),
                 .has_texts = row.Integer(12) != 0,
                 .character = row.Text(13),
                 .depth = static_cast<size_t>(row.Integer(14))},
      .is_checked = !row.IsNull(14)};
  stored.battle.tags = JOUST_TRY(TagsAt(row, 11));
  stored.battle.conversation = JOUST_TRY(ConversationAt(row, 15));
  return stored;
}

Result<StoredVote> StoredVoteFrom(const Row& row) {
  const arena::VoteSource source = JOUST_TRY(EnumAt(row, 20, arena::kVoteSourceNames));
  const arena::Verdict verdict = JOUST_TRY(EnumAt(row, 21, arena::kVerdictNames));
  return StoredVote{.vote = {{row.Text(19), source}, verdict, row.Text(18)},
                    .time = row.IsNull(22) ? std::nullopt : std::optional(TimeAt(row, 22)),
                    .counts = row.Integer(23) != 0,
                    .is_trusted = row.Integer(24) != 0};
}

class SqlBattleSearch final : public BattleSearch {
 public:
  explicit SqlBattleSearch(Database& db) : db_(db) {}

  Result<StoredBattle> Get(const std::string& id) override {
    std::vector<StoredBattle> found = JOUST_TRY(Read("id = ?1", id, true));
    if (found.empty()) return NoSuchBattle(id);
    return std::move(found.front());
  }

  Result<Page<StoredBattle>> Find(const BattleFilter& filter, const BattlePaging& paging) override {
    const std::vector<SearchTerm> terms = SearchTermsOf(filter);
    auto [low, high] = JOUST_TRY(NumbersWithin(filter.time));
    if (paging.before > 0) high = std::min(high, paging.before - 1);

    Page<StoredBattle> page;
    // One more than a page shows whether there is another.
    while (low <= high && page.items.size() <= paging.limit) {
      const size_t wanted = paging.limit + 1 - page.items.size();
      const std::vector<int64_t> numbers = JOUST_TRY(
          ReadNumbers(terms.empty() ? db_.Query("SELECT rowid FROM battles WHERE rowid BETWEEN ? "
                                                "AND ? ORDER BY rowid DESC LIMIT ?",
                                                {low, high, Stored(wanted)})
                                    : SearchIndex(db_, terms, low, high, wanted)));
      for (StoredBattle& each : JOUST_TRY(ReadAmong(numbers, paging.with_texts))) {
        if (filter.time.Contains(each.battle.created)) page.items.push_back(std::move(each));
      }
      high = numbers.size() < wanted ? low - 1 : numbers.back() - 1;
    }
    if (page.items.size() > paging.limit) {
      page.items.pop_back();
      page.cursor = page.items.back().number;
    }
    return page;
  }

  Result<bool> IndexSome() override {
    if (!JOUST_TRY(IsAnyQueued())) return false;
    // The entries go before the battles are read, so a change that this misses leaves its own.
    JOUST_TRY(db_.Transact(Access::kIndex, [&]() -> Result<> {
      const std::vector<int64_t> numbers = JOUST_TRY(
          ReadNumbers(db_.Query("DELETE FROM unindexed WHERE battle >= (SELECT min(battle) FROM "
                                "(SELECT battle FROM unindexed ORDER BY battle DESC LIMIT 200) AS "
                                "newest) RETURNING battle")));
      std::map<int64_t, std::vector<SearchTerm>> terms;
      std::map<std::string, std::string> developers;
      for (StoredBattle& each : JOUST_TRY(ReadAmong(numbers, true))) {
        if (!each.is_checked) JOUST_TRY(Check(each));
        const std::string of_a = JOUST_TRY(DeveloperOf(each.battle.a.submission_id, developers));
        const std::string of_b = JOUST_TRY(DeveloperOf(each.battle.b.submission_id, developers));
        terms[each.number] = SearchTermsOf(each, std::array{of_a, of_b});
      }
      return terms.empty() ? Result<>() : WriteToIndex(db_, terms);
    }));
    return IsAnyQueued();
  }

 private:
  Result<std::vector<StoredBattle>> Read(std::string_view where, const std::string& parameter,
                                         bool with_texts) {
    std::vector<StoredBattle> battles;
    for (const Row& row : JOUST_TRY(db_.Query(SelectBattles(where, with_texts), {parameter}))) {
      if (battles.empty() || battles.back().number != row.Integer(0)) {
        battles.push_back(JOUST_TRY(StoredBattleFrom(row)));
      }
      if (!row.IsNull(21)) battles.back().votes.push_back(JOUST_TRY(StoredVoteFrom(row)));
    }
    return battles;
  }

  Result<std::vector<StoredBattle>> ReadAmong(std::span<const int64_t> numbers, bool with_texts) {
    return Read(IsAmong(db_, "battles.rowid"), NumberList(db_, numbers), with_texts);
  }

  // The lowest and the highest. Battles are numbered only roughly in the order of their times, so
  // it looks at many from each end of the range.
  Result<std::pair<int64_t, int64_t>> NumbersWithin(const TimeRange& time) {
    const bool is_all = time.start == TimeRange().start && time.end == TimeRange().end;
    if (is_all)
      return std::pair(1, JOUST_TRY(db_.Query("SELECT max(rowid) FROM battles"))[0].Integer(0));
    const Row ends = JOUST_TRY(db_.Query(R"sql(
      SELECT min(number), max(number) FROM (
        SELECT * FROM (SELECT rowid AS number FROM battles WHERE created >= ?1 AND created < ?2
                       ORDER BY created LIMIT 1000) AS earliest
        UNION ALL
        SELECT * FROM (SELECT rowid AS number FROM battles WHERE created >= ?1 AND created < ?2
                       ORDER BY created DESC LIMIT 1000) AS latest) AS ends)sql",
                                         {Stored(time.start), Stored(time.end)}))[0];
    return std::pair(std::max<int64_t>(ends.Integer(0), 1), ends.Integer(1));
  }

  Result<bool> IsAnyQueued() {
    return !JOUST_TRY(db_.Query("SELECT max(battle) FROM unindexed"))[0].IsNull(0);
  }

  Result<> Check(StoredBattle& stored) {
    arena::Battle& battle = stored.battle;
    if (battle.has_texts) CheckBattle(battle.conversation, battle);
    return db_.Execute(
        "UPDATE battles SET bot_name = ?, depth = ?, a_flaws = ?, b_flaws = ? WHERE rowid = ?",
        {battle.character, Stored(battle.depth), int64_t{battle.a.flaws}, int64_t{battle.b.flaws},
         stored.number});
  }

  Result<std::string> DeveloperOf(const std::string& id,
                                  std::map<std::string, std::string>& known) {
    if (!known.contains(id)) {
      known[id] =
          JOUST_TRY(db_.Query("SELECT max(developer) FROM submissions WHERE id = ?", {id}))[0].Text(
              0);
    }
    return known[id];
  }

  Database& db_;
};

}  // namespace

std::unique_ptr<BattleSearch> MakeBattleSearch(Database& db) {
  return std::make_unique<SqlBattleSearch>(db);
}

}  // namespace sql
}  // namespace joust::control
