#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "control/submission/principal.h"
#include "net/server.h"

namespace joust::front {

using HolderOfKey = std::function<std::optional<control::Principal>(std::string_view key)>;

// Puts the routes behind control::Admission, and behind a limit of so many requests a minute for
// each valid key and for each address without one. The health check is exempt.
void LimitCallers(std::vector<net::Route>& routes, HolderOfKey holder_of,
                  std::optional<size_t> per_minute, const std::string& address_header);

}  // namespace joust::front
