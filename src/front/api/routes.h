// The server's JSON routes. They only translate; the decisions are in control/service/.
#pragma once

#include <vector>

#include "control/service/services.h"
#include "net/server.h"

namespace joust::front {

using control::Services;  // It must outlive the routes.

std::vector<net::Route> HealthRoutes(Services& services);
std::vector<net::Route> ModelRoutes(Services& services);   // Submissions.
std::vector<net::Route> ChatRoutes(Services& services);    // Chats and feedback.
std::vector<net::Route> ArenaRoutes(Services& services);   // Battles and votes.
std::vector<net::Route> BattleRoutes(Services& services);  // Reading them afterwards.
std::vector<net::Route> RatingRoutes(Services& services);  // Beyond the leaderboard.
std::vector<net::Route> VoteRoutes(Services& services);    // Exports.
std::vector<net::Route> VoterRoutes(Services& services);   // Whose votes count, for admins.
std::vector<net::Route> ChampionRoutes(Services& services);
std::vector<net::Route> OpenAiRoutes(Services& services);  // Completions and models.
std::vector<net::Route> LeaderboardRoutes(Services& services);
std::vector<net::Route> ExperimentRoutes(Services& services);
std::vector<net::Route> TrialRoutes(Services& services);
std::vector<net::Route> RewardRoutes(Services& services);
std::vector<net::Route> UserRoutes(Services& services);  // Exporting and erasing them.
std::vector<net::Route> CharacterRoutes(Services& services);
std::vector<net::Route> WebhookRoutes(Services& services);

}  // namespace joust::front
