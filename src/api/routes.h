// The server's JSON routes. They only translate; the decisions are in service/.
#pragma once

#include <string>
#include <vector>

#include "http/server.h"
#include "service/arena.h"
#include "service/leaderboard.h"
#include "service/submissions.h"

namespace joust {

// It must outlive the routes.
struct Services {
  Store& store;
  Submissions submissions;
  Arena arena;
  Leaderboard leaderboard;
  std::vector<std::string> internal_developers;
};

std::vector<http::Route> ModelRoutes(Services& services);  // Health, submissions, the leaderboard.
std::vector<http::Route> ArenaRoutes(Services& services);  // Chats, battles, votes.

}  // namespace joust
