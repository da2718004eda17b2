#include "control/service/webhooks.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "control/service/keys.h"
#include "control/service/webhook_job.h"
#include "wire/field_json.h"
#include "wire/fields.h"
#include "wire/nullable.h"
#include "wire/settings.h"

namespace joust::control {
namespace {

Result<> RequireWebhookAdmin(const Principal& caller) {
  return RequireRole(caller, Role::kAdmin, "manage webhooks");
}

bool IsWebAddress(std::string_view url) {
  const bool has_scheme = url.starts_with("http://") || url.starts_with("https://");
  return has_scheme && wire::FitsAHeader(url) && !Split(url, '/')[2].empty();
}

// All of them, if none is named.
std::vector<WebhookEvent> ReadWebhookEvents(wire::Fields& fields) {
  const auto choices =
      std::span(kWebhookEventNames.names).first(std::to_underlying(WebhookEvent::kTest));
  const Field field{.key = "events", .choices = choices};
  std::vector<std::string> names;
  fields.Read(field.key, names);
  if (names.empty()) names.assign(choices.begin(), choices.end());
  std::vector<WebhookEvent> events;
  for (const std::string& name : names) {
    const std::optional<WebhookEvent> event = field.Find<WebhookEvent>(name);
    if (!event) {
      fields.Fault(field.key,
                   fmt::format("has '{}'; choose among {}.", Excerpt(name), field.Choices()));
    } else if (!std::ranges::contains(events, *event)) {
      events.push_back(*event);
    }
  }
  return events;
}

Result<Webhook> ParseWebhook(const Json& request) {
  Webhook webhook{.id = "hook-" + RandomHex(5), .created = Now(), .secret = NewWebhookSecret()};
  wire::Fields fields(request);
  fields.Require("url");
  fields.Read("url", webhook.url);
  webhook.url = std::string(Trim(webhook.url));
  if (fields.Take("url").is_string() && !IsWebAddress(webhook.url)) {
    fields.Expected("url",
                    "an address that starts with https:// or http://, in ASCII without spaces");
  }
  webhook.events = ReadWebhookEvents(fields);
  fields.ReadField({.key = "developer", .max = 64}, webhook.developer);
  fields.RejectUnread();
  JOUST_TRY(fields.Check());
  return webhook;
}

Json WithoutSecret(const Webhook& webhook) {
  Json shown = wire::ToJson(webhook);
  shown.erase("secret");
  shown.update({{"webhook_id", webhook.id},
                {"created", FormatTime(webhook.created)},
                {"developer", wire::OrNull(webhook.developer)}});
  return shown;
}

Json DeliveryAsJson(const Delivery& delivery) {
  return {{"delivery_id", delivery.id},
          {"event", delivery.event},
          {"timestamp", FormatTime(delivery.created)},
          {"state", kDeliveryStateNames[delivery.state]},
          {"attempts", delivery.attempts},
          {"error", wire::OrNull(delivery.error)}};
}

}  // namespace

Result<Json> Webhooks::Add(const Principal& caller, const Json& request) {
  JOUST_TRY(RequireWebhookAdmin(caller));
  const Webhook webhook = JOUST_TRY(ParseWebhook(request));
  JOUST_TRY(store_.Atomically([&]() -> Result<> {
    if (JOUST_TRY(store_.webhooks().List()).size() < kMostWebhooks)
      return store_.webhooks().Add(webhook);
    return Fail(Code::kUnsupported, "There are {} webhooks, which is the limit. Remove one.",
                kMostWebhooks);
  }));
  Json shown = WithoutSecret(webhook);
  shown["secret"] = webhook.secret;
  return shown;
}

Result<Json> Webhooks::List(const Principal& caller) {
  constexpr size_t kDeliveriesShown = 20;
  JOUST_TRY(RequireWebhookAdmin(caller));
  Json list = Json::array();
  for (const Webhook& webhook : JOUST_TRY(store_.webhooks().List())) {
    Json& deliveries = list.emplace_back(WithoutSecret(webhook))["deliveries"] = Json::array();
    for (const Delivery& each :
         JOUST_TRY(store_.webhooks().Deliveries(webhook.id, kDeliveriesShown))) {
      deliveries.push_back(DeliveryAsJson(each));
    }
  }
  return Json{{"webhooks", std::move(list)}};
}

Result<Json> Webhooks::Remove(const Principal& caller, const std::string& id) {
  JOUST_TRY(RequireWebhookAdmin(caller));
  const Webhook webhook = JOUST_TRY(store_.webhooks().Get(id));
  JOUST_TRY(store_.webhooks().Remove(id));
  return WithoutSecret(webhook);
}

Result<Json> Webhooks::Test(const Principal& caller, const std::string& id) {
  JOUST_TRY(RequireWebhookAdmin(caller));
  const std::string delivery =
      JOUST_TRY(store_.webhooks().AnnounceTo(id, WebhookEvent::kTest, {{"by", caller.name}}));
  changed_();
  return Json{{"delivery_id", delivery}};
}

}  // namespace joust::control
