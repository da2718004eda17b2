#include "control/service/webhook_job.h"

#include <fmt/format.h>

#include "base/base64.h"
#include "base/hash.h"
#include "base/log.h"
#include "net/client.h"

namespace joust::control {
namespace {

constexpr std::string_view kSecretPrefix = "whsec_";

// The seconds after each failed attempt. They add up to about two days.
constexpr auto kRetryPauses =
    std::to_array<int>({2, 5, 15, 60, 300, 1800, 7200, 21'600, 43'200, 86'400});

// A redirect is a failure, as it could lead to an address that no admin has allowed.
Result<> CallWebhook(const Webhook& webhook, const Delivery& delivery,
                     const std::stop_token& stop) {
  const int64_t seconds =
      std::chrono::floor<std::chrono::seconds>(Now()).time_since_epoch().count();
  const net::Response response = JOUST_TRY(
      net::Send({.url = webhook.url,
                 .json = delivery.body,
                 .headers = {{"webhook-id", delivery.id},
                             {"webhook-timestamp", std::to_string(seconds)},
                             {"webhook-signature",
                              SignWebhook(webhook.secret, delivery.id, seconds, delivery.body)}},
                 .timeout = Seconds(10),
                 .cancelled = [&] { return stop.stop_requested(); },
                 .sink = [](int /*status*/, std::string_view /*bytes*/) { return Result<>(); },
                 .follow_redirects = false}));
  if (response.ok()) return {};
  return Fail(Code::kUnavailable, "It answered with the status {}", response.status);
}

}  // namespace

std::string NewWebhookSecret() { return std::string(kSecretPrefix) + EncodeBase64(RandomHex(24)); }

std::string SignWebhook(std::string_view secret, std::string_view id, int64_t seconds,
                        std::string_view body) {
  const std::string key =
      DecodeBase64(std::string(secret.substr(kSecretPrefix.size()))).value_or("");
  return "v1," + EncodeBase64(HmacSha256(key, fmt::format("{}.{}.{}", id, seconds, body)));
}

Result<> DeliverWebhook(WebhookStore& store, const Job& job, const std::stop_token& stop) {
  const Result<Delivery> found = store.GetDelivery(job.subject);
  if (!found && found.error().code == Code::kNotFound) return {};
  Delivery delivery = JOUST_TRY(found);
  if (delivery.state != DeliveryState::kPending) return {};

  Result<> called = CallWebhook(JOUST_TRY(store.Get(delivery.webhook_id)), delivery, stop);
  if (!called && called.error().code == Code::kCancelled) return called;
  const size_t earlier_attempts = delivery.attempts++;
  if (called) {
    delivery.state = DeliveryState::kDelivered;
    delivery.error.clear();
    return store.SaveDelivery(delivery);
  }
  delivery.error = called.error().message;
  if (earlier_attempts < kRetryPauses.size()) {
    JOUST_TRY(store.SaveDelivery(delivery));
    return Fail(
        {.code = Code::kUnavailable, .retry_after = Seconds(kRetryPauses[earlier_attempts])}, "{}.",
        delivery.error);
  }
  delivery.state = DeliveryState::kAbandoned;
  Log(Level::kWarning,
      fmt::format("The webhook {} never took the event {}, in {} attempts. {}.",
                  delivery.webhook_id, delivery.event, delivery.attempts, delivery.error));
  return store.SaveDelivery(delivery);
}

}  // namespace joust::control
