// The public records, in the three shapes in which Chaiverse's clients ask for them.

#include "base/time_range.h"
#include "front/api/handler.h"
#include "front/api/paging.h"
#include "front/api/queries.h"

namespace joust::front {
namespace {

Result<Json> RecordsOnPage(const PublicCall& call, Pager& pager) {
  Services& services = call.services;
  const TimeRange submitted = JOUST_TRY(ReadDates(call.request.query));
  std::vector<control::Submission> listed =
      JOUST_TRY(services.submissions.ListVisible(call.viewer));
  std::erase_if(listed,
                [&](const control::Submission& each) { return !submitted.Contains(each.created); });
  Json rows = Json::object();
  for (const control::Standing& standing :
       JOUST_TRY(services.Standings(pager.Select(std::move(listed), &control::Submission::id)))) {
    rows[standing.submission.id] = control::RecordOf(standing, services.records);
  }
  return rows;
}

Result<net::Response> ShowLeaderboard(const PublicCall& call) {
  Pager pager = JOUST_TRY(Pager::For(call.request));
  const Json rows = JOUST_TRY(RecordsOnPage(call, pager));
  return pager.Respond(rows);
}

Result<net::Response> ShowLatestLeaderboard(const PublicCall& call) {
  Pager pager = JOUST_TRY(Pager::For(call.request));
  Json rows = JOUST_TRY(RecordsOnPage(call, pager));
  return pager.Respond({{"timestamp", FormatTime(Now())}, {"leaderboard_dict", std::move(rows)}});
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
      {"GET", "/api/leaderboard", PublicResponse(services, ShowLeaderboard)},
      {"GET", "/api/latest_leaderboard", PublicResponse(services, ShowLatestLeaderboard)},
      {"GET", "/api/competitions", Public(services, ListCompetitions)},
  };
}

}  // namespace joust::front
