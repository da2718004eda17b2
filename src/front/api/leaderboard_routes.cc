// The public records, in the three shapes in which Chaiverse's clients ask for them.

#include "base/time_range.h"
#include "front/api/handler.h"

namespace joust::front {
namespace {

Result<> ReadBound(const net::Request& request, const std::string& name, Time& bound) {
  const auto given = request.query.find(name);
  if (given == request.query.end() || given->second.empty()) return {};
  const Result<Time> time = ParseIsoTime(given->second);
  if (!time)
    return Fail({.code = Code::kInvalid, .subject = std::string(name)}, "{}: {}", name,
                time.error().message);
  bound = *time;
  return {};
}

Result<Json> ShowLeaderboard(Services& services, const net::Request& request) {
  TimeRange submitted;
  JOUST_TRY(ReadBound(request, "start_date", submitted.start));
  JOUST_TRY(ReadBound(request, "end_date", submitted.end));
  Json rows = Json::object();
  for (const control::Standing& standing : JOUST_TRY(services.AllStandings())) {
    if (!submitted.Contains(standing.submission.created)) continue;
    rows[standing.submission.id] = control::RecordOf(standing, services.records);
  }
  return rows;
}

Result<Json> ShowLatestLeaderboard(Services& services, const net::Request& request) {
  Json rows = JOUST_TRY(ShowLeaderboard(services, request));
  return Json{{"timestamp", FormatTime(Now())}, {"leaderboard_dict", std::move(rows)}};
}

// The arena is the one competition. It never closes, and all that was ever deployed has entered.
Result<Json> ListCompetitions(Services& services, const net::Request& /*request*/) {
  std::vector<std::string> entrants;
  for (const control::Submission& submission : JOUST_TRY(services.submissions.ListPublic())) {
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
