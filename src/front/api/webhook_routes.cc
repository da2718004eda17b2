#include <nlohmann/json.hpp>

#include "front/api/handler.h"

namespace joust::front {
namespace {

Result<Json> AddWebhook(const KeyedCall& call) {
  return call.services.webhooks.Add(call.caller, JOUST_TRY(call.Body()));
}

Result<Json> ListWebhooks(const KeyedCall& call) {
  return call.services.webhooks.List(call.caller);
}

Result<Json> RemoveWebhook(const KeyedCall& call) {
  return call.services.webhooks.Remove(call.caller, call.parameter());
}

Result<Json> TestWebhook(const KeyedCall& call) {
  return call.services.webhooks.Test(call.caller, call.parameter());
}

}  // namespace

std::vector<net::Route> WebhookRoutes(Services& services) {
  return {
      {"POST", "/api/webhooks", Keyed(services, AddWebhook)},
      {"GET", "/api/webhooks", Keyed(services, ListWebhooks)},
      {"POST", "/api/webhooks/{}/remove", Keyed(services, RemoveWebhook)},
      {"POST", "/api/webhooks/{}/test", Keyed(services, TestWebhook)},
  };
}

}  // namespace joust::front
