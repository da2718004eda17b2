// The public records, in the three shapes in which Chaiverse's clients ask for them.

#include "base/time_range.h"
#include "front/api/handler.h"
#include "front/api/queries.h"

namespace joust::front {
namespace {

Result<Json> ShowLeaderboard(const PublicCall& call) {
  Services& services = call.services;
  const TimeRange submitted = JOUST_TRY(ReadDates(call.request.query));
  Json rows = Json::object();
  for (const control::Standing& standing : JOUST_TRY(services.AllStandings(call.viewer))) {
    if (!submitted.Contains(standing.submission.created)) continue;
    rows[standing.submission.id] = control::RecordOf(standing, services.records);
  }
  return rows;
}

Result<Json> ShowLatestLeaderboard(const PublicCall& call) {
  Json rows = JOUST_TRY(ShowLeaderboard(call));
  return Json{{"timestamp", FormatTime(Now())}, {"leaderboard_dict", std::move(rows)}};
}

// The arena is the one competition. It never closes, and all that was ever deployed has entered.
Result<Json> ListCompetitions(const PublicCall& call) {
  std::vector<std::string> entrants;
  for (const control::Submission& submission :
       JOUST_TRY(call.services.submissions.ListVisible(call.viewer))) {
    if (submission.findings.was_deployed) entrants.push_back(submission.id);
  }
  const Json always{{"start_date", nullptr}, {"end_date", nullptr}};
  return Json::array({Json{{"id", "Arena"},
                           {"type", "default"},
                           {"submission_date_range", always},
                           {"evaluation_date_range", always},
                           {"submissions", entrants},
                           {"leaderboard_should_use_feedback", false}}});
}

}  // namespace

std::vector<net::Route> LeaderboardRoutes(Services& services) {
  return {
      {"GET", "/api/leaderboard", Public(services, ShowLeaderboard)},
      {"GET", "/api/latest_leaderboard", Public(services, ShowLatestLeaderboard)},
      {"GET", "/api/competitions", Public(services, ListCompetitions)},
  };
}

}  // namespace joust::front
