#include <ranges>

#include "arena/console_voters.h"
#include "base/hash.h"
#include "control/store/sql_battle_index.h"
#include "control/store/sql_parts.h"
#include "control/store/sql_tallies.h"
#include "control/store/sql_values.h"
#include "control/trial/examples.h"

namespace joust::control::sql {
namespace {

constexpr size_t kRowsRemovedAtOnce = 500;
constexpr std::string_view kReplyWithoutTexts =
    "has_texts = 0, conversation = '{}', text = '', comment = NULL";

Result<MetricEvent> MetricEventFrom(const Row& row) {
  return MetricEvent{.experiment = row.Text(0),
                     .metric = row.Text(1),
                     .value = row.Real(2),
                     .created = TimeAt(row, 3)};
}

bool IsLogin(const User& user) {
  return user.key.empty() && user.id.starts_with(arena::kAccountPrefix);
}

// Random names for an erased user and their conversations. Their votes still cluster as before.
class Pseudonyms {
 public:
  const std::string& user() const { return user_; }

  // The digest that it replaces would confirm a guess at the user's first words.
  std::string Conversation(const std::string& id) const {
    return id.empty() ? "" : Sha256(secret_ + id).substr(0, 16);
  }

 private:
  std::string user_ = "erased-" + RandomHex(8);
  std::string secret_ = RandomHex(16);
};

class SqlPrivacyStore final : public PrivacyStore {
 public:
  SqlPrivacyStore(Database& db, TrialStore& trials, TrialTextStore& trial_texts)
      : db_(db), trials_(trials), trial_texts_(trial_texts) {}

  Result<UserRows> RowsOf(const User& user) override {
    UserRows rows;
    rows.battles = JOUST_TRY(ReadTexts(
        db_.Query(fmt::format("SELECT id FROM votes JOIN battles ON id = battle WHERE {} AND "
                              "source = 'person' AND owner = ?2 AND user_id = ?3 ORDER BY number",
                              kIsVoters),
                  {arena::VoterName(user.key, user.id), user.key, user.id})));
    rows.replies = JOUST_TRY(ReadTexts(
        db_.Query(fmt::format("SELECT id FROM replies WHERE {} ORDER BY created", kIsUsers),
                  {user.key, user.id})));
    rows.events =
        JOUST_TRY(ReadAll(db_.Query(fmt::format("SELECT experiment, metric, value, created FROM "
                                                "metric_events WHERE {} ORDER BY created",
                                                kIsUsers),
                                    {user.key, user.id}),
                          MetricEventFrom));
    return rows;
  }

  Result<UserRows> Erase(const User& user) override {
    const Pseudonyms names;
    UserRows rows;
    JOUST_TRY(WhileNothingIsAdded([&]() -> Result<> {
      rows = JOUST_TRY(RowsOf(user));
      JOUST_TRY(EraseBattles(user, rows.battles, names));
      for (const std::string& id : rows.replies) JOUST_TRY(EraseReply(id, names));
      JOUST_TRY(EraseEvents(user, names));
      const size_t notes = JOUST_TRY(EraseNotesOfLogin(user));
      // Bytes of the user's expired battles may be left too.
      const bool leaves_bytes = rows.battles.size() + rows.replies.size() + notes > 0 ||
                                JOUST_TRY(Counter("expired")) > 0;
      return leaves_bytes ? NoteRemoval() : Result<>();
    }));
    return rows;
  }

  Result<> EraseFromTrial(const std::string& trial_id, size_t conversation) override {
    return WhileNothingIsAdded([&] { return RemoveFromTrial(trial_id, conversation, true); });
  }

  Result<bool> RemoveTextsBefore(Time time) override {
    size_t removed = 0;
    JOUST_TRY(WhileNothingIsAdded([&]() -> Result<> {
      removed = JOUST_TRY(ExpireBattles(time));
      if (removed == 0) removed = JOUST_TRY(ExpireReplies(time));
      if (removed == 0) removed = JOUST_TRY(ExpireTrials(time));
      return removed == 0 ? Result<>() : NoteRemoval();
    }));
    return removed > 0;
  }

  Result<bool> RemoveUnvotedBefore(Time time) override {
    // It goes on from where it stopped, so it looks at each battle once. Looking first spares the
    // locks.
    const int64_t from = JOUST_TRY(Counter("expired_until"));
    const std::vector<int64_t> times = JOUST_TRY(ReadNumbers(db_.Query(
        "SELECT created FROM battles WHERE created > ? AND created < ? AND created < (SELECT "
        "created FROM battles ORDER BY rowid DESC LIMIT 1) ORDER BY created LIMIT ?",
        {from, Stored(time), Stored(kRowsRemovedAtOnce)})));
    if (times.empty()) return false;
    JOUST_TRY(WhileNothingIsAdded([&] { return RemoveUnvotedBetween(from, times.back()); }));
    return times.size() == kRowsRemovedAtOnce;
  }

  bool can_compact() const override { return db_.dialect() == Dialect::kSqlite; }

  Result<bool> NeedsCompacting() override {
    return JOUST_TRY(Counter("removals")) > 0 || db_.IsScrubDue();
  }

  Result<> Compact() override {
    const int64_t removals = JOUST_TRY(Counter("removals"));
    if (removals > 0) {
      // Until its parts are merged, the index only hides the digests of removed words.
      JOUST_TRY(
          db_.RunScript("INSERT INTO battle_terms (battle_terms) VALUES ('optimize'); VACUUM"));
      JOUST_TRY(db_.Execute("UPDATE revisions SET revision = 0 WHERE subject = 'expired'"));
    }
    return db_.Transact(Access::kOpen, [&] {
      db_.ScrubOnCommit();
      return db_.Execute(
          "UPDATE revisions SET revision = 0 WHERE subject = 'removals' AND revision = ?",
          {removals});
    });
  }

 private:
  // No trial starts or goes, no indexer adds its terms, and no vote its reason, while `work` runs.
  // Whoever else takes two of these locks takes them in this order.
  Result<> WhileNothingIsAdded(const Work& work) {
    return db_.Transact(Access::kExclusive, [&] {
      return db_.Transact(Access::kIndex, [&] { return db_.Transact(Access::kRecount, work); });
    });
  }

  // PostgreSQL has no row for "removals" or "expired", which are therefore 0.
  Result<int64_t> Counter(std::string_view subject) {
    return JOUST_TRY(
               db_.Query("SELECT max(revision) FROM revisions WHERE subject = ?", {subject}))[0]
        .Integer(0);
  }

  // SQLite would give the newest battle's numbers to the next, behind the cursors of its readers.
  // So the caller leaves that one out.
  Result<> RemoveUnvotedBetween(int64_t after, int64_t until) {
    const std::vector<int64_t> numbers = JOUST_TRY(ReadNumbers(
        db_.Query("SELECT rowid FROM battles WHERE created > ? AND created <= ? AND may_expire = 1 "
                  "AND NOT EXISTS "
                  "(SELECT 1 FROM votes WHERE battle = battles.id AND verdict IS NOT NULL)",
                  {after, until})));
    if (!numbers.empty()) {
      const std::string list = NumberList(db_, numbers);
      const std::string is_among = IsAmong(db_, "rowid");
      JOUST_TRY(db_.Execute(
          fmt::format("DELETE FROM votes WHERE battle IN (SELECT id FROM battles WHERE {})",
                      is_among),
          {list}));
      JOUST_TRY(db_.Execute(fmt::format("DELETE FROM battles WHERE {}", is_among), {list}));
      JOUST_TRY(Unindex(db_, numbers));
      JOUST_TRY(db_.Execute("UPDATE revisions SET revision = 1 WHERE subject = 'expired'"));
    }
    return db_.Execute(
        "UPDATE revisions SET revision = ?1 WHERE subject = 'expired_until' AND revision < ?1",
        {until});
  }

  Result<> NoteRemoval() {
    db_.ScrubOnCommit();
    return db_.Execute("UPDATE revisions SET revision = revision + 1 WHERE subject = 'removals'");
  }

  Result<> RemoveBattleTexts(std::span<const int64_t> numbers) {
    const std::string list = NumberList(db_, numbers);
    const std::string is_among = IsAmong(db_, "rowid");
    JOUST_TRY(db_.Execute(fmt::format("UPDATE battles SET has_texts = 0, conversation = '{{}}', "
                                      "a_reply = '', b_reply = '' WHERE {}",
                                      is_among),
                          {list}));
    JOUST_TRY(db_.Execute(fmt::format("UPDATE votes SET note = '' WHERE note != '' AND battle IN "
                                      "(SELECT id FROM battles WHERE {})",
                                      is_among),
                          {list}));
    return Unindex(db_, numbers);
  }

  Result<> EraseBattles(const User& user, std::span<const std::string> ids,
                        const Pseudonyms& names) {
    if (ids.empty()) return {};
    const std::string voter = arena::VoterName(user.key, user.id);
    // A login's votes must stay those of its key, which may be excluded as a whole.
    const std::string new_id = IsLogin(user) ? user.id : names.user();
    const std::string new_voter = arena::VoterName(user.key, new_id);
    // A new place in the order has every server read the vote again.
    const std::string rename_vote =
        fmt::format("UPDATE votes SET voter = ?, cast_order = {} WHERE battle = ? AND voter = ?",
                    NextCastOrder(db_, "1"));
    std::vector<int64_t> numbers;
    for (const std::string& id : ids) {
      const Row row =
          JOUST_TRY(db_.Query("SELECT rowid, conversation_id FROM battles WHERE id = ?", {id}))[0];
      numbers.push_back(row.Integer(0));
      JOUST_TRY(
          db_.Execute("UPDATE battles SET user_id = ?, voter = ?, conversation_id = ?, "
                      "given_conversation_id = '', tags = '{}', bot_name = '' WHERE id = ?",
                      {new_id, new_voter, names.Conversation(row.Text(1)), id}));
      JOUST_TRY(db_.Execute(rename_vote, {new_voter, id, voter}));
    }
    JOUST_TRY(db_.Execute(
        "UPDATE exclusions SET voter = ?, reason = '' WHERE voter = ? AND whole_key = 0",
        {new_voter, voter}));
    if (!NamesWholeKey(voter)) {
      JOUST_TRY(db_.Execute("UPDATE approvals SET voter = ? WHERE voter = ?", {new_voter, voter}));
    }
    return RemoveBattleTexts(numbers);
  }

  // In a trial, a login votes under its key's name.
  Result<size_t> EraseNotesOfLogin(const User& user) {
    if (!IsLogin(user)) return 0;
    const std::string update = fmt::format(
        "UPDATE votes SET note = '' WHERE {} AND note != '' AND battle IN (SELECT id FROM "
        "trial_battles) RETURNING number",
        kIsVoters);
    return JOUST_TRY(db_.Query(update, {user.id.substr(arena::kAccountPrefix.size())})).size();
  }

  Result<> EraseReply(const std::string& id, const Pseudonyms& names) {
    const Row row =
        JOUST_TRY(db_.Query("SELECT conversation_id FROM replies WHERE id = ?", {id}))[0];
    return db_.Execute(fmt::format("UPDATE replies SET {}, user_id = ?, conversation_id = ?, "
                                   "given_conversation_id = '', tags = '{{}}' WHERE id = ?",
                                   kReplyWithoutTexts),
                       {names.user(), names.Conversation(row.Text(0)), id});
  }

  // An event's id is a digest that would confirm a guess at the user's.
  Result<> EraseEvents(const User& user, const Pseudonyms& names) {
    for (const std::string& id : JOUST_TRY(
             ReadTexts(db_.Query(fmt::format("SELECT id FROM metric_events WHERE {}", kIsUsers),
                                 {user.key, user.id})))) {
      JOUST_TRY(db_.Execute("UPDATE metric_events SET id = ?, user_id = ? WHERE id = ?",
                            {RandomHex(32), names.user(), id}));
    }
    return {};
  }

  // A host's refusal may quote a conversation, and nothing says which one.
  Result<> RemoveWordsOfHosts(const std::string& id) {
    constexpr std::string_view kRemoved =
        "The details were removed with a user's texts, which a host may have quoted.";
    std::vector<TrialPart> parts = JOUST_TRY(trials_.Parts(id));
    std::erase_if(parts, [](const TrialPart& part) { return !part.model.settings.is_hosted(); });
    for (TrialPart& part : parts) {
      if (part.failure.empty() && part.failed_contenders.empty()) continue;
      if (!part.failure.empty()) part.failure = kRemoved;
      for (std::string& failure : std::views::values(part.failed_contenders)) failure = kRemoved;
      JOUST_TRY(trials_.SavePart(part));
    }
    if (parts.empty()) return {};
    return db_.Execute(
        "UPDATE trial_log SET text = ?1 WHERE trial = ?2 AND level != ?3 AND text != ?1",
        {kRemoved, id, kLevelNames[Level::kInfo]});
  }

  Result<> RemoveFromTrial(const std::string& id, size_t number, bool forgets_user) {
    const AnsweredConversation bare = WithoutTexts(JOUST_TRY(trial_texts_.Read(id, number, {})));
    const TrialConversation anonymous{.origin = "erased"};
    const TrialConversation& kept = forgets_user ? anonymous : bare;
    // The messages come first, as they cannot be saved afterwards.
    for (const TrialMessage& message : std::views::join(std::views::values(bare.messages))) {
      JOUST_TRY(trial_texts_.SaveModeration(id, message));
    }
    JOUST_TRY(db_.Execute(
        "UPDATE trial_conversations SET has_texts = 0, content = ? WHERE trial = ? AND number = ?",
        {DumpJson(wire::ToJson(kept)), id, Stored(number)}));
    constexpr std::string_view kOnIt =
        "battle IN (SELECT id FROM trial_battles WHERE trial = ? AND conversation = ?)";
    for (const std::string& statement :
         {std::string("UPDATE trial_messages SET digest = '' WHERE trial = ? AND conversation = ?"),
          std::string("UPDATE trial_verdicts SET digest = '' WHERE trial = ? AND conversation = ?"),
          fmt::format("UPDATE votes SET note = '' WHERE {}", kOnIt),
          fmt::format("DELETE FROM votes WHERE verdict IS NULL AND {}", kOnIt)}) {
      JOUST_TRY(db_.Execute(statement, {id, Stored(number)}));
    }
    JOUST_TRY(RemoveWordsOfHosts(id));
    return NoteRemoval();
  }

  // An older battle keeps its texts until the indexer has checked them.
  Result<size_t> ExpireBattles(Time time) {
    const std::vector<int64_t> numbers =
        JOUST_TRY(ReadNumbers(db_.Query("SELECT rowid FROM battles WHERE has_texts = 1 AND created "
                                        "< ? AND depth IS NOT NULL ORDER BY created LIMIT ?",
                                        {Stored(time), Stored(kRowsRemovedAtOnce)})));
    if (!numbers.empty()) JOUST_TRY(RemoveBattleTexts(numbers));
    return numbers.size();
  }

  Result<size_t> ExpireReplies(Time time) {
    const std::string update = fmt::format(
        "UPDATE replies SET {} WHERE id IN (SELECT id FROM replies WHERE has_texts = 1 AND created "
        "< ? ORDER BY created LIMIT ?) RETURNING id",
        kReplyWithoutTexts);
    return JOUST_TRY(db_.Query(update, {Stored(time), Stored(kRowsRemovedAtOnce)})).size();
  }

  Result<size_t> ExpireTrials(Time time) {
    const std::vector<Row> rows =
        JOUST_TRY(db_.Query("SELECT trial, number FROM trial_conversations WHERE has_texts = 1 AND "
                            "trial IN (SELECT id FROM trials WHERE ended < ?) LIMIT 10",
                            {Stored(time)}));
    for (const Row& row : rows) JOUST_TRY(RemoveFromTrial(row.Text(0), row.Integer(1), false));
    return rows.size();
  }

  Database& db_;
  TrialStore& trials_;
  TrialTextStore& trial_texts_;
};

}  // namespace

std::unique_ptr<PrivacyStore> MakePrivacyStore(Database& db, TrialStore& trials,
                                               TrialTextStore& trial_texts) {
  return std::make_unique<SqlPrivacyStore>(db, trials, trial_texts);
}

}  // namespace joust::control::sql
