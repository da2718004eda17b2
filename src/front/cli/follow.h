#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "wire/api_client.h"

namespace joust::front {

enum class Until : uint8_t { kNotPending, kEvaluated };

// Shows the submissions' logs and progress on standard error, and returns their records. It waits
// out a restart of the server.
Result<std::vector<Json>> Follow(const wire::ApiClient& client, const std::vector<std::string>& ids,
                                 const std::stop_token& stop = {},
                                 Until until = Until::kNotPending);

// Asks again, for up to a minute, while the server is away.
Result<Json> Patiently(const std::function<Result<Json>()>& ask, const std::stop_token& stop);

std::string FormatLogEntry(const Json& entry);

}  // namespace joust::front
