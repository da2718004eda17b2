#include "base/hash.h"
#include "control/store/sql_parts.h"
#include "control/store/sql_values.h"
#include "wire/field_text.h"

namespace joust::control::sql {
namespace {

constexpr std::string_view kSelectReplies =
    "SELECT thumbs_up, retried, comment, public, id, created, owner, user_id, conversation_id, "
    "submission, experiment, arm, text, conversation, given_conversation_id, tags, has_texts FROM "
    "replies";

std::optional<bool> FlagAt(const Row& row, size_t column) {
  if (row.IsNull(column)) return std::nullopt;
  return row.Integer(column) != 0;
}

Feedback FeedbackFrom(const Row& row) {
  Feedback feedback{FlagAt(row, 0), FlagAt(row, 1), std::nullopt, FlagAt(row, 3)};
  if (!row.Text(2).empty()) feedback.text = row.Text(2);
  return feedback;
}

Result<Reply> ReplyFrom(const Row& row) {
  Reply reply{.id = row.Text(4),
              .created = TimeAt(row, 5),
              .owner = row.Text(6),
              .user_id = row.Text(7),
              .conversation_id = row.Text(8),
              .submission_id = row.Text(9),
              .experiment = row.Text(10),
              .arm = row.Text(11),
              .text = row.Text(12),
              .feedback = FeedbackFrom(row),
              .given_conversation_id = row.Text(14),
              .has_texts = row.Integer(16) != 0};
  reply.conversation = JOUST_TRY(ConversationAt(row, 13));
  reply.tags = JOUST_TRY(TagsAt(row, 15));
  return reply;
}

UserActivity ActivityFrom(const Row& row) {
  return {row.Text(0),    TimeAt(row, 1), row.Integer(2), row.Integer(3),
          row.Integer(4), row.Integer(5), row.Integer(6), row.Integer(7) != 0};
}

class SqlReplyStore final : public ReplyStore {
 public:
  explicit SqlReplyStore(Database& db) : db_(db) {}

  Result<> Add(const Reply& reply) override {
    return db_.Execute(
        "INSERT INTO replies (id, created, owner, user_id, conversation_id, submission, "
        "experiment, arm, conversation, text, given_conversation_id, tags, has_texts) VALUES (?, "
        "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {reply.id, Stored(reply.created), reply.owner, reply.user_id, reply.conversation_id,
         reply.submission_id, reply.experiment, reply.arm,
         reply.has_texts ? wire::DumpFields(reply.conversation) : kNoConversation,
         reply.has_texts ? reply.text : std::string_view(), reply.given_conversation_id,
         DumpJson(reply.tags), Stored(reply.has_texts)});
  }

  Result<Reply> Get(const std::string& id) override {
    const auto rows = JOUST_TRY(db_.Query(fmt::format("{} WHERE id = ?", kSelectReplies), {id}));
    if (!rows.empty()) return ReplyFrom(rows[0]);
    return Fail(Code::kNotFound, "There is no reply '{}'. Check its id.", Excerpt(id));
  }

  Result<Feedback> AddFeedback(const std::string& id, const std::string& owner,
                               const Feedback& feedback) override {
    const auto rows = JOUST_TRY(db_.Query(
        "UPDATE replies SET thumbs_up = coalesce(?, thumbs_up), retried = coalesce(?, retried), "
        "comment = CASE has_texts WHEN 1 THEN coalesce(?, comment) END, "
        "public = coalesce(?, public) WHERE id = ? AND owner = ? "
        "RETURNING thumbs_up, retried, comment, public",
        {Stored(feedback.thumbs_up), Stored(feedback.retried),
         feedback.text ? Parameter(*feedback.text) : nullptr, Stored(feedback.is_public), id,
         owner}));
    if (!rows.empty()) return FeedbackFrom(rows[0]);
    return Fail(Code::kNotFound,
                "You have no reply '{}'. Use the reply_id and the key of the chat that gave it.",
                Excerpt(id));
  }

  Result<std::vector<Reply>> Reviewed(const std::string& submission_id, size_t limit) override {
    return ReadAll(
        db_.Query(
            fmt::format("{} WHERE submission = ? AND (thumbs_up IS NOT NULL OR comment != '') "
                        "ORDER BY created DESC LIMIT ?",
                        kSelectReplies),
            {submission_id, static_cast<int64_t>(limit)}),
        ReplyFrom);
  }

  Result<std::map<std::string, Thumbs>> ThumbsBySubmission() override {
    std::map<std::string, Thumbs> thumbs;
    for (const Row& row : JOUST_TRY(db_.Query("SELECT submission, up, down FROM thumbs"))) {
      thumbs[row.Text(0)] = {row.Integer(1), row.Integer(2)};
    }
    return thumbs;
  }

  Result<std::vector<UserActivity>> ActivityIn(const std::string& experiment) override {
    std::map<std::pair<std::string, std::string>, std::map<std::string, double>> totals;
    for (const Row& row :
         JOUST_TRY(db_.Query("SELECT owner, user_id, metric, sum(value) FROM metric_events "
                             "WHERE experiment = ? GROUP BY owner, user_id, metric",
                             {experiment}))) {
      totals[{row.Text(0), row.Text(1)}][row.Text(2)] = row.Real(3);
    }
    constexpr std::string_view kByUser = R"sql(
      SELECT min(arm), min(began), count(DISTINCT conversation_id), count(*), sum(retried),
             sum(thumbs_up), sum(1 - thumbs_up),
             count(*) FILTER (WHERE created >= began + ?2 AND created < began + ?3), owner, user_id
      FROM (SELECT owner, user_id, arm, created, conversation_id, retried, thumbs_up,
                   min(created) OVER (PARTITION BY user_id, owner) AS began
            FROM replies WHERE experiment = ?1 AND experiment != '') AS turns
      GROUP BY user_id, owner ORDER BY user_id, owner)sql";
    std::vector<UserActivity> users;
    for (const Row& row : JOUST_TRY(db_.Query(
             kByUser, {experiment, 1000 * kReturnFrom.count(), 1000 * kReturnUntil.count()}))) {
      users.push_back(ActivityFrom(row));
      const auto own = totals.find({row.Text(8), row.Text(9)});
      if (own != totals.end()) users.back().totals = std::move(own->second);
    }
    return users;
  }

  // As a vote, so that it cannot pass the erasure of its user.
  Result<bool> AddMetricEvent(const MetricEvent& event) override {
    const auto& [experiment, owner, user_id, metric, value, event_id, created] = event;
    const std::string id = event_id.empty() ? RandomHex(32)
                                            : Sha256(fmt::format("{:?}{:?}{:?}{:?}{:?}", experiment,
                                                                 owner, user_id, metric, event_id));
    bool is_new = false;
    JOUST_TRY(db_.Transact(Access::kVote, [&]() -> Result<> {
      JOUST_TRY(RequireUserIn(event));
      JOUST_TRY(RequireRoomFor(event));
      is_new =
          !JOUST_TRY(db_.Query("INSERT INTO metric_events VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT "
                               "DO NOTHING RETURNING id",
                               {id, experiment, owner, user_id, metric, value, Stored(created)}))
               .empty();
      return {};
    }));
    return is_new;
  }

 private:
  Result<> RequireUserIn(const MetricEvent& event) {
    const std::string select =
        fmt::format("SELECT 1 FROM replies WHERE {} AND experiment = ?3 LIMIT 1", kIsUsers);
    if (!JOUST_TRY(db_.Query(select, {event.owner, event.user_id, event.experiment})).empty())
      return {};
    return Fail({.code = Code::kNotFound, .subject = "user_id"},
                "The user '{}' has not chatted in the experiment {} with this key, so they are in "
                "no arm. Report only on users who have.",
                Excerpt(event.user_id), event.experiment);
  }

  // It steps from name to name in the index, as there may be millions of events.
  Result<> RequireRoomFor(const MetricEvent& event) {
    std::string name;
    for (size_t known = 0; known < kMaxOwnMetrics; ++known) {
      name = JOUST_TRY(db_.Query(
          "SELECT min(metric) FROM metric_events WHERE experiment = ? AND metric > ?",
          {event.experiment, name}))[0]
                 .Text(0);
      if (name.empty() || name == event.metric) return {};
    }
    return Fail(
        {.code = Code::kUnsupported, .subject = "metric"},
        "The experiment has {} metrics of its own, which is the limit. Use one of their names.",
        kMaxOwnMetrics);
  }

  Database& db_;
};

}  // namespace

std::unique_ptr<ReplyStore> MakeReplyStore(Database& db) {
  return std::make_unique<SqlReplyStore>(db);
}

}  // namespace joust::control::sql
