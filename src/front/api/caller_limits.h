#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/service/keys.h"
#include "net/server.h"

namespace joust::front {

// Puts the routes behind control::Admission, and behind a limit of so many requests a minute for
// each valid key and for each address without one. The health check is exempt. `keys` must outlive
// the routes.
void LimitCallers(std::vector<net::Route>& routes, control::Keys& keys,
                  std::optional<size_t> per_minute, const std::string& address_header);

}  // namespace joust::front
