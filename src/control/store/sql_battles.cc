
#include "control/store/batcher.h"
#include "control/store/sql_parts.h"
#include "control/store/sql_values.h"
#include "wire/field_text.h"

namespace joust::control::sql {
namespace {

// A battle, with what its own thread can work out before it joins a batch.
struct NewBattle {
  const arena::Battle* battle;
  std::string conversation;
  std::string voter;
  int64_t length;
  std::string tags;
};

class SqlBattleStore final : public BattleStore {
 public:
  explicit SqlBattleStore(Database& db) : db_(db) {}

  Result<> Add(const arena::Battle& battle) override {
    const int64_t length =
        arena::LengthBucket(DecodeUtf8(battle.a.reply).size(), DecodeUtf8(battle.b.reply).size());
    NewBattle added{
        &battle,
        battle.has_texts ? wire::DumpFields(battle.conversation) : std::string(kNoConversation),
        battle.voter(), length, DumpJson(battle.tags)};
    return new_battles_.Submit(added);
  }

  Result<> CountAttempt(const std::string& submission_id, bool failed) override {
    return CountAttempts({{submission_id, {1, Stored(failed)}}});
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

  Result<> SavePrior(const std::string& submission_id, const arena::Prior& prior) override {
    return db_.Execute(
        "INSERT INTO priors VALUES (?, ?) "
        "ON CONFLICT (submission) DO UPDATE SET content = excluded.content",
        {submission_id, DumpJson(wire::ToJson(prior))});
  }

  Result<std::map<std::string, arena::Prior>> Priors() override {
    std::map<std::string, arena::Prior> priors;
    for (const Row& row : JOUST_TRY(db_.Query("SELECT submission, content FROM priors"))) {
      priors[row.Text(0)] = wire::FromJson<arena::Prior>(JOUST_TRY(JsonAt(row, 1)));
    }
    return priors;
  }

 private:
  Result<> AddAll(std::span<NewBattle* const> batch) {
    std::vector<Parameter> values;
    std::map<std::string_view, Reliability> attempts;
    for (const NewBattle* each : batch) {
      const arena::Battle& battle = *each->battle;
      const auto reply_of = [&](const arena::Contender& side) {
        return battle.has_texts ? side.reply : std::string_view();
      };
      values.insert(values.end(), {battle.id, Stored(battle.created), battle.owner, battle.user_id,
                                   each->conversation, battle.a.submission_id, reply_of(battle.a),
                                   battle.b.submission_id, reply_of(battle.b),
                                   battle.conversation_id, each->voter, each->length});
      values.insert(values.end(), {battle.given_conversation_id, each->tags,
                                   Stored(battle.has_texts), battle.character, Stored(battle.depth),
                                   int64_t{battle.a.flaws}, int64_t{battle.b.flaws}, Stored(true)});
      ++attempts[battle.a.submission_id].attempts;
      ++attempts[battle.b.submission_id].attempts;
    }
    const std::string insert = fmt::format(
        "INSERT INTO battles (id, created, owner, user_id, conversation, a, a_reply, b, b_reply, "
        "conversation_id, voter, length, given_conversation_id, tags, has_texts, bot_name, depth, "
        "a_flaws, b_flaws, may_expire) VALUES {}",
        Repeated(fmt::format("({})", Repeated("?", values.size() / batch.size())), batch.size()));
    return db_.Transact(Access::kOpen, [&]() -> Result<> {
      JOUST_TRY(InsertAndDeal(insert, values, batch.size()));
      return CountAttempts(attempts);
    });
  }

  // Runs `insert`, which adds `count` battles, and deals each to the person who asked for it.
  Result<> InsertAndDeal(const std::string& insert, std::span<const Parameter> values,
                         size_t count) {
    constexpr std::string_view kDeal =
        "INSERT INTO votes (battle, voter, source, dealt) SELECT id, voter, 'person', created";
    if (db_.dialect() == Dialect::kPostgres) {  // One statement spares a round trip.
      JOUST_TRY(db_.Run(fmt::format("WITH added AS ({} RETURNING id, voter, created) {} FROM added",
                                    insert, kDeal),
                        values));
      return {};
    }
    JOUST_TRY(db_.Run(insert, values));
    return db_.Execute(
        fmt::format(
            "{} FROM battles WHERE rowid > (SELECT max(rowid) FROM battles) - ? ORDER BY rowid",
            kDeal),
        {static_cast<int64_t>(count)});
  }

  // The map's order is that in which every server locks the rows.
  Result<> CountAttempts(const std::map<std::string_view, Reliability>& counts) {
    std::vector<Parameter> values;
    for (const auto& [id, count] : counts) {
      values.insert(values.end(), {id, count.attempts, count.failures});
    }
    JOUST_TRY(
        db_.Run(fmt::format("INSERT INTO reliability (submission, attempts, failures) VALUES {} "
                            "ON CONFLICT ({}) DO UPDATE SET "
                            "attempts = reliability.attempts + excluded.attempts, "
                            "failures = reliability.failures + excluded.failures",
                            Repeated("(?, ?, ?)", counts.size()),
                            ByDialect(db_, "submission", "submission, stripe")),
                values));
    return {};
  }

  Database& db_;
  Batcher<NewBattle> new_battles_{db_, kCommitPace, std::bind_front(&SqlBattleStore::AddAll, this)};
};

}  // namespace

std::unique_ptr<BattleStore> MakeBattleStore(Database& db) {
  return std::make_unique<SqlBattleStore>(db);
}

}  // namespace joust::control::sql
