#pragma once

#include <string>
#include <vector>

#include "base/clock.h"
#include "base/field.h"
#include "base/json.h"
#include "base/names.h"
#include "base/result.h"

namespace joust::control {

enum class WebhookEvent : uint8_t {
  kTrialFinished,
  kDeployed,
  kFailed,
  kRetired,
  kNewChampion,
  kTest
};
inline constexpr Names<WebhookEvent, 6> kWebhookEventNames{
    {"trial.finished", "submission.deployed", "submission.failed", "submission.retired",
     "champion.changed", "test"}};

// An address that an admin has allowed the server to call.
struct Webhook {
  std::string id;
  Time created;
  std::string url;
  std::string secret;  // It signs the calls.
  std::vector<WebhookEvent> events;
  std::string developer;  // If it is set, other developers' trials and submissions are left out.

  void VisitFields(this auto& self, auto&& visit) {  // All but its id and its time.
    visit({"url"}, self.url);
    visit({"secret"}, self.secret);
    visit({.key = "events", .choices = kWebhookEventNames.names}, self.events);
    visit({"developer"}, self.developer);
  }
};

enum class DeliveryState : uint8_t { kPending, kDelivered, kAbandoned };
inline constexpr Names<DeliveryState, 3> kDeliveryStateNames{{"pending", "delivered", "abandoned"}};

// One event, on its way to one webhook. While it is pending, it is the subject of a job.
struct Delivery {
  std::string id;
  std::string webhook_id;
  Time created;
  std::string event;
  std::string body;
  DeliveryState state = DeliveryState::kPending;
  size_t attempts = 0;
  std::string error;  // Why the last attempt failed.
};

// The part of the Store that holds webhooks, and their latest deliveries.
class WebhookStore {
 public:
  virtual ~WebhookStore() = default;

  virtual Result<> Add(const Webhook& webhook) = 0;
  virtual Result<Webhook> Get(const std::string& id) = 0;  // Or kNotFound.
  virtual Result<std::vector<Webhook>> List() = 0;         // Oldest first.
  virtual Result<> Remove(const std::string& id) = 0;      // With its deliveries.

  // Queues a delivery to each webhook that wants the event. Call it in the transaction that makes
  // the event happen. An event without a developer is everyone's.
  virtual Result<> Announce(WebhookEvent event, const std::string& developer, const Json& data) = 0;
  // The same for one webhook, whatever it wants. Returns the delivery's id.
  virtual Result<std::string> AnnounceTo(const std::string& id, WebhookEvent event,
                                         const Json& data) = 0;

  virtual Result<Delivery> GetDelivery(const std::string& id) = 0;  // Or kNotFound.
  // Its state, attempts and error. Of a webhook's deliveries that have ended, the last 100 are
  // kept.
  virtual Result<> SaveDelivery(const Delivery& delivery) = 0;
  virtual Result<std::vector<Delivery>> Deliveries(const std::string& id,
                                                   size_t limit) = 0;  // Newest first.
};

}  // namespace joust::control
