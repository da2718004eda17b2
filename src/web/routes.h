#pragma once

#include <vector>

#include "http/server.h"

namespace joust {

// The page where a person chats, votes and sees the leaderboard. Its files are in the binary.
std::vector<http::Route> WebRoutes();

}  // namespace joust
