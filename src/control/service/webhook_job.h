// Sends a delivery to its webhook, signed as the Standard Webhooks specification has it.
#pragma once

#include <stop_token>
#include <string>

#include "control/store/store.h"

namespace joust::control {

std::string NewWebhookSecret();

// The value of the header webhook-signature.
std::string SignWebhook(std::string_view secret, std::string_view id, int64_t seconds,
                        std::string_view body);

// The handler of the jobs of the kind kWebhook. It makes one attempt. A crash between the call and
// its record has the delivery sent again, under the same id.
Result<> DeliverWebhook(WebhookStore& store, const Job& job, const std::stop_token& stop);

}  // namespace joust::control
