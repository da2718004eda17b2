#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "protocol/api_client.h"

namespace joust {

// Shows the submissions' logs and progress on standard error until none is pending, and returns
// their records. It waits out a restart of the server.
Result<std::vector<Json>> Follow(const ApiClient& client, const std::vector<std::string>& ids,
                                 const std::stop_token& stop = {});

std::string FormatLogEntry(const Json& entry);

}  // namespace joust
