#include <algorithm>

#include "base/hash.h"
#include "base/log.h"
#include "control/store/sql_parts.h"
#include "control/store/sql_values.h"

namespace joust::control::sql {
namespace {

constexpr std::string_view kSelectDeliveries =
    "SELECT id, webhook, created, event, body, state, attempts, error FROM deliveries";

Result<Webhook> WebhookFrom(const Row& row) {
  auto webhook = wire::FromJson<Webhook>(JOUST_TRY(JsonAt(row, 2)));
  webhook.id = row.Text(0);
  webhook.created = TimeAt(row, 1);
  return webhook;
}

Result<Delivery> DeliveryFrom(const Row& row) {
  const DeliveryState state = JOUST_TRY(EnumAt(row, 5, kDeliveryStateNames));
  return Delivery{row.Text(0),
                  row.Text(1),
                  TimeAt(row, 2),
                  row.Text(3),
                  row.Text(4),
                  state,
                  static_cast<size_t>(row.Integer(6)),
                  row.Text(7)};
}

class SqlWebhookStore final : public WebhookStore {
 public:
  SqlWebhookStore(Database& db, JobStore& jobs) : db_(db), jobs_(jobs) {}

  Result<> Add(const Webhook& webhook) override {
    return db_.ExecuteAlone("INSERT INTO webhooks VALUES (?, ?, ?)",
                            {webhook.id, Stored(webhook.created), DumpJson(wire::ToJson(webhook))});
  }

  Result<Webhook> Get(const std::string& id) override {
    const auto rows =
        JOUST_TRY(db_.Query("SELECT id, created, content FROM webhooks WHERE id = ?", {id}));
    if (!rows.empty()) return WebhookFrom(rows[0]);
    return Fail(Code::kNotFound, "There is no webhook '{}'. `joust webhooks list` has them all.",
                Excerpt(id));
  }

  Result<std::vector<Webhook>> List() override {
    return ReadAll(db_.Query("SELECT id, created, content FROM webhooks ORDER BY created, id"),
                   WebhookFrom);
  }

  // A job that finds its delivery gone ends by itself.
  Result<> Remove(const std::string& id) override {
    return db_.ExecuteAlone("DELETE FROM webhooks WHERE id = ?", {id});
  }

  Result<> Announce(WebhookEvent event, const std::string& developer, const Json& data) override {
    for (const Webhook& each : JOUST_TRY(List())) {
      const bool is_anothers =
          !each.developer.empty() && !developer.empty() && each.developer != developer;
      if (is_anothers || !std::ranges::contains(each.events, event)) continue;
      JOUST_TRY(Enqueue(each.id, event, developer, data));
    }
    return {};
  }

  Result<std::string> AnnounceTo(const std::string& id, WebhookEvent event,
                                 const Json& data) override {
    return Enqueue(id, event, "", data);
  }

  Result<Delivery> GetDelivery(const std::string& id) override {
    const auto rows = JOUST_TRY(db_.Query(fmt::format("{} WHERE id = ?", kSelectDeliveries), {id}));
    if (!rows.empty()) return DeliveryFrom(rows[0]);
    return Fail(Code::kNotFound, "There is no delivery '{}'. Its webhook may be removed.",
                Excerpt(id));
  }

  Result<> SaveDelivery(const Delivery& delivery) override {
    return db_.Transact(Access::kExclusive, [&]() -> Result<> {
      JOUST_TRY(db_.Execute("UPDATE deliveries SET state = ?, attempts = ?, error = ? WHERE id = ?",
                            {kDeliveryStateNames[delivery.state], Stored(delivery.attempts),
                             delivery.error, delivery.id}));
      return db_.Execute(
          "DELETE FROM deliveries WHERE webhook = ?1 AND state != 'pending' AND id NOT IN "
          "(SELECT id FROM deliveries WHERE webhook = ?1 ORDER BY created DESC LIMIT 100)",
          {delivery.webhook_id});
    });
  }

  Result<std::vector<Delivery>> Deliveries(const std::string& id, size_t limit) override {
    return ReadAll(db_.Query(fmt::format("{} WHERE webhook = ? ORDER BY created DESC LIMIT ?",
                                         kSelectDeliveries),
                             {id, Stored(limit)}),
                   DeliveryFrom);
  }

 private:
  Result<std::string> Enqueue(const std::string& id, WebhookEvent event,
                              const std::string& developer, const Json& data) {
    std::string delivery = "msg_" + RandomHex(12);
    const Time now = Now();
    const std::string_view name = kWebhookEventNames[event];
    const std::string body =
        DumpJson({{"type", name}, {"timestamp", FormatTime(now)}, {"data", data}});
    JOUST_TRY(db_.Transact(Access::kExclusive, [&]() -> Result<> {
      JOUST_TRY(Get(id));
      JOUST_TRY(db_.Execute("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, 'pending', 0, '', ?)",
                            {delivery, id, Stored(now), name, body, developer}));
      JOUST_TRY(AbandonBacklog(id));
      // Webhooks take turns as owners do, so one that is down holds up no other.
      return jobs_.Enqueue(JobKind::kWebhook, delivery, id, now);
    }));
    return delivery;
  }

  // So that events cannot pile up without end while a webhook is down. One developer's flood must
  // not push out the others' events, so whoever has the most waiting loses their oldest.
  Result<> AbandonBacklog(const std::string& id) {
    constexpr int64_t kMostPending = 1000;
    constexpr std::string_view kPending = "deliveries WHERE webhook = ?1 AND state = 'pending'";
    const std::string select = fmt::format(
        "SELECT id FROM {0} AND (SELECT count(*) FROM {0}) > ?2 AND developer = "
        "(SELECT developer FROM {0} GROUP BY developer ORDER BY count(*) DESC LIMIT 1) "
        "ORDER BY created LIMIT 1",
        kPending);
    for (const std::string& delivery :
         JOUST_TRY(ReadTexts(db_.Query(select, {id, kMostPending})))) {
      JOUST_TRY(db_.Execute("DELETE FROM deliveries WHERE id = ?", {delivery}));
      JOUST_TRY(jobs_.Cancel(JobKind::kWebhook, delivery, Now()));
      Log(Level::kWarning,
          fmt::format("The webhook {} has over {} events waiting, so {} is given up. "
                      "Mend or remove the webhook.",
                      id, kMostPending, delivery));
    }
    return {};
  }

  Database& db_;
  JobStore& jobs_;
};

}  // namespace

std::unique_ptr<WebhookStore> MakeWebhookStore(Database& db, JobStore& jobs) {
  return std::make_unique<SqlWebhookStore>(db, jobs);
}

}  // namespace joust::control::sql
