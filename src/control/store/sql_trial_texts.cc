#include "control/store/sql_parts.h"
#include "control/store/sql_values.h"

namespace joust::control::sql {
namespace {

constexpr std::string_view kSelectMessages =
    "SELECT conversation, contender, turn, digest, guard_digest, content FROM trial_messages";
constexpr std::string_view kSelectVerdicts =
    "SELECT conversation, a, b, digest, content FROM trial_verdicts";

// From the columns content and has_texts.
Result<TrialConversation> TrialConversationFrom(const Row& row) {
  auto conversation = wire::FromJson<TrialConversation>(JOUST_TRY(JsonAt(row, 0)));
  conversation.has_texts = row.Integer(1) != 0;
  return conversation;
}

// From the columns conversation, tags, owner and user_id of a battle or a reply.
Result<TrialConversation> StoredChatFrom(const Row& row) {
  TrialConversation chat{.user_id = row.Text(3), .user_key = row.Text(2)};
  chat.conversation = JOUST_TRY(ConversationAt(row, 0));
  for (const auto& [key, value] : JOUST_TRY(TagsAt(row, 1))) {
    chat.tags.push_back(fmt::format("{}:{}", key, value));
  }
  return chat;
}

Result<TrialMessage> MessageFrom(const Row& row) {
  auto message = wire::FromJson<TrialMessage>(JOUST_TRY(JsonAt(row, 5)));
  message.conversation = row.Integer(0);
  message.contender = row.Integer(1);
  message.turn = row.Integer(2);
  message.key = row.Text(3);
  message.guard_key = row.Text(4);
  return message;
}

Result<TrialVerdict> VerdictFrom(const Row& row) {
  auto verdict = wire::FromJson<TrialVerdict>(JOUST_TRY(JsonAt(row, 4)));
  verdict.conversation = row.Integer(0);
  verdict.a = row.Integer(1);
  verdict.b = row.Integer(2);
  verdict.key = row.Text(3);
  return verdict;
}

Result<TrialBattle> TrialBattleFrom(const Row& row) {
  return TrialBattle{
      .id = row.Text(0),
      .conversation = static_cast<size_t>(row.Integer(1)),
      .a = static_cast<size_t>(row.Integer(2)),
      .b = static_cast<size_t>(row.Integer(3)),
      .voter = row.Text(4),
      .verdict = arena::kVerdictNames.Find(row.Text(5)),
      .note = row.Text(6),
      .standing =
          arena::kVoterStandingNames.Find(row.Text(7)).value_or(arena::VoterStanding::kOrdinary)};
}

class SqlTrialTextStore final : public TrialTextStore {
 public:
  explicit SqlTrialTextStore(Database& db) : db_(db) {}

  Result<> AddConversation(const std::string& id, size_t number,
                           const TrialConversation& conversation) override {
    return db_.Execute("INSERT INTO trial_conversations VALUES (?, ?, ?, 1) ON CONFLICT DO NOTHING",
                       {id, Stored(number), DumpJson(wire::ToJson(conversation))});
  }

  Result<> AddMessage(const std::string& id, const TrialMessage& message) override {
    return WriteWhileKept(
        id, message,
        "INSERT INTO trial_messages VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        {id, Stored(message.conversation), Stored(message.contender), Stored(message.turn),
         message.key, message.guard_key, DumpJson(wire::ToJson(message))});
  }

  Result<> SaveModeration(const std::string& id, const TrialMessage& message) override {
    return WriteWhileKept(
        id, message,
        "UPDATE trial_messages SET guard_digest = ?, content = ? "
        "WHERE trial = ? AND conversation = ? AND contender = ? AND turn = ?",
        {message.guard_key, DumpJson(wire::ToJson(message)), id, Stored(message.conversation),
         Stored(message.contender), Stored(message.turn)});
  }

  Result<AnsweredConversation> Read(const std::string& id, size_t number,
                                    std::optional<size_t> contender) override {
    const auto rows = JOUST_TRY(db_.Query(
        "SELECT content, has_texts FROM trial_conversations WHERE trial = ? AND number = ?",
        {id, Stored(number)}));
    if (rows.empty()) {
      return Fail(Code::kNotFound, "The trial has no conversation {}. They count from 0.", number);
    }
    AnsweredConversation answered{JOUST_TRY(TrialConversationFrom(rows[0])), number};
    const std::string select = fmt::format(
        "{} WHERE trial = ? AND conversation = ? AND contender BETWEEN ? AND ? "
        "ORDER BY contender, turn",
        kSelectMessages);
    for (TrialMessage& message :
         JOUST_TRY(ReadAll(db_.Query(select, {id, Stored(number), Stored(contender.value_or(0)),
                                              Stored(contender.value_or(INT32_MAX))}),
                           MessageFrom))) {
      answered.messages[message.contender].push_back(std::move(message));
    }
    return answered;
  }

  Result<> ReadConversations(
      const std::string& id,
      const std::function<void(size_t, const TrialConversation&)>& take) override {
    for (int64_t next = 0;;) {
      const std::vector<Row> rows =
          JOUST_TRY(db_.Query("SELECT content, has_texts, number FROM trial_conversations WHERE "
                              "trial = ? AND number >= ? ORDER BY number LIMIT 100",
                              {id, next}));
      if (rows.empty()) return {};
      for (const Row& row : rows) take(row.Integer(2), JOUST_TRY(TrialConversationFrom(row)));
      next = rows.back().Integer(2) + 1;
    }
  }

  Result<> AddVerdict(const std::string& id, const TrialVerdict& verdict) override {
    return db_.Execute(
        "INSERT INTO trial_verdicts VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        {id, Stored(verdict.conversation), Stored(verdict.a), Stored(verdict.b), verdict.key,
         DumpJson(wire::ToJson(verdict))});
  }

  Result<std::vector<TrialVerdict>> Verdicts(const std::string& id) override {
    return ReadAll(
        db_.Query(fmt::format("{} WHERE trial = ? ORDER BY conversation, a, b", kSelectVerdicts),
                  {id}),
        VerdictFrom);
  }

  Result<std::optional<TrialMessage>> FindMessage(const std::string& key) override {
    return FindMessageBy("digest", key);
  }

  Result<std::optional<TrialMessage>> FindModerated(const std::string& guard_key) override {
    return FindMessageBy("guard_digest", guard_key);
  }

  Result<std::vector<TrialVerdict>> FindVerdicts(const std::string& key) override {
    return ReadAll(db_.Query(fmt::format("{} WHERE digest = ?", kSelectVerdicts), {key}),
                   VerdictFrom);
  }

  Result<> Deal(const std::string& id, const TrialBattle& battle, Time now) override {
    return db_.Transact(Access::kOpen, [&]() -> Result<> {
      JOUST_TRY(db_.Execute(
          "INSERT INTO trial_battles VALUES (?, ?, ?, ?, ?)",
          {battle.id, id, Stored(battle.conversation), Stored(battle.a), Stored(battle.b)}));
      return db_.Execute(
          "INSERT INTO votes (battle, voter, source, dealt) VALUES (?, ?, 'person', ?)",
          {battle.id, battle.voter, Stored(now)});
    });
  }

  Result<std::vector<TrialBattle>> Battles(const std::string& id) override {
    // A voter is a key here, so what is said of the whole key holds for them.
    return ReadAll(db_.Query(R"sql(
      SELECT id, conversation, a, b, votes.voter, verdict, note, coalesce(
        (SELECT max('excluded') FROM exclusions WHERE voter IN (votes.voter, votes.voter || '/*')),
        (SELECT max(standing) FROM approvals WHERE voter IN (votes.voter, votes.voter || '/*')))
      FROM trial_battles JOIN votes ON battle = id WHERE trial = ? ORDER BY number)sql",
                             {id}),
                   TrialBattleFrom);
  }

  // One at a time, so that memory does not grow with their texts.
  Result<> ReadStoredChats(const std::optional<std::string>& owner, size_t limit,
                           const std::function<void(TrialConversation)>& take) override {
    for (const char* table : {"replies", "battles"}) {
      const std::string latest = fmt::format(
          "SELECT id FROM {} WHERE has_texts = 1 AND (?1 = 1 OR owner = ?2) ORDER BY {} DESC LIMIT "
          "?3",
          table, ByDialect(db_, "rowid", "created"));
      const std::string one =
          fmt::format("SELECT conversation, tags, owner, user_id FROM {} WHERE id = ?", table);
      for (const Row& id :
           JOUST_TRY(db_.Query(latest, {Stored(!owner), owner.value_or(""), Stored(limit)}))) {
        for (const Row& row : JOUST_TRY(db_.Query(one, {id.Text(0)}))) {
          take(JOUST_TRY(StoredChatFrom(row)));
        }
      }
    }
    return {};
  }

 private:
  // As a vote, so that it cannot pass a removal of texts.
  Result<> WriteWhileKept(const std::string& id, const TrialMessage& message, std::string_view sql,
                          std::initializer_list<Parameter> parameters) {
    return db_.Transact(Access::kVote, [&]() -> Result<> {
      const std::vector<Row> removed = JOUST_TRY(db_.Query(
          "SELECT 1 FROM trial_conversations WHERE trial = ? AND number = ? AND has_texts = 0",
          {id, Stored(message.conversation)}));
      return removed.empty() ? db_.Execute(sql, parameters) : Result<>();
    });
  }

  Result<std::optional<TrialMessage>> FindMessageBy(std::string_view column,
                                                    const std::string& key) {
    const auto rows = JOUST_TRY(
        db_.Query(fmt::format("{} WHERE {} = ? LIMIT 1", kSelectMessages, column), {key}));
    if (rows.empty()) return std::nullopt;
    return JOUST_TRY(MessageFrom(rows[0]));
  }

  Database& db_;
};

}  // namespace

std::unique_ptr<TrialTextStore> MakeTrialTextStore(Database& db) {
  return std::make_unique<SqlTrialTextStore>(db);
}

}  // namespace joust::control::sql
