#include <nlohmann/json.hpp>

#include "base/text.h"
#include "front/web/trial_view.h"
#include "front/web/visit.h"

namespace joust::front::web {
namespace {

Page ShowTrials(const Visit& visit) {
  const Json trials = JOUST_TRY(visit.services.trials.List(JOUST_TRY(visit.Account())));
  return visit.Render("trials.html", {{"trials", trials}});
}

Page TrialPage(const Visit& visit, const Json& entered) {
  const control::Principal caller = JOUST_TRY(visit.Account());
  const Json status = JOUST_TRY(visit.services.trials.ReadStatus(caller, visit.parameter()));
  const Json report = JOUST_TRY(visit.services.trials.Report(caller, visit.parameter()));
  return visit.Render("trial.html", {{"status", status},
                                     {"activity", DescribeProgress(status["progress"])},
                                     {"report", report},
                                     {"view", TrialView(report)},
                                     {"entered", entered}});
}

Page ShowTrial(const Visit& visit) { return TrialPage(visit, Json::array()); }

Page DownloadReport(const Visit& visit) {
  const Json report =
      JOUST_TRY(visit.services.trials.Report(JOUST_TRY(visit.Account()), visit.parameter()));
  const std::string attachment =
      fmt::format(R"(attachment; filename="{}.html")", StringOr(report, "trial_id"));
  return net::Response{.headers = {{"content-type", "text/html; charset=utf-8"},
                                   {"content-disposition", attachment},
                                   {"cache-control", "no-store"}},
                       .body = TrialReportFile(report)};
}

Page ShowTrialReplies(const Visit& visit) {
  const size_t from = ParseNumber<size_t>(visit.Field("from")).value_or(0);
  const Json page =
      JOUST_TRY(visit.services.trials.Replies(JOUST_TRY(visit.Account()), visit.parameter(), from));
  const size_t previous = from - std::min(from, control::Trials::kConversationsInPage);
  return visit.Render(
      "trial_replies.html",
      {{"id", visit.parameter()}, {"page", page}, {"from", from}, {"previous", previous}});
}

Page CancelTrial(const Visit& visit) {
  JOUST_TRY(visit.services.trials.Cancel(JOUST_TRY(visit.Account()), visit.parameter()));
  return Redirect("/trials/" + visit.parameter());
}

Page PromoteWinners(const Visit& visit) {
  const Json entered = JOUST_TRY(
      visit.services.trials.Promote(JOUST_TRY(visit.Account()), visit.parameter(), Json::object()));
  return TrialPage(visit, entered["submissions"]);
}

// After a problem, the note that was typed is still there.
Page BallotPage(const Visit& visit, const std::optional<Error>& problem) {
  Json data =
      JOUST_TRY(visit.services.trial_votes.Next(JOUST_TRY(visit.Account()), visit.parameter()));
  data["note"] = problem ? visit.Field("note") : "";
  return visit.Render("trial_vote.html", std::move(data), problem);
}

Page ShowBallot(const Visit& visit) { return BallotPage(visit, std::nullopt); }

Result<> CastBallot(const Visit& visit, const control::Principal& voter) {
  control::TrialVotes& votes = visit.services.trial_votes;
  const std::string note = ReplaceAll(visit.Field("note"), "\r\n", "\n");
  if (const auto verdict = arena::kVerdictNames.Find(visit.Field("winner"))) {
    return votes.Cast(voter, visit.parameter(), visit.Field("battle"), *verdict, note);
  }
  if (visit.Field("winner") != "skip") {
    return Fail(Code::kInvalid, "The vote names no winner. Choose one of the buttons.");
  }
  if (!Trim(note).empty()) {
    return Fail(Code::kInvalid,
                "A note is kept only with a vote. Vote, or clear the note and skip.");
  }
  JOUST_TRY(votes.Next(voter, visit.parameter(), /*skip=*/true));
  return {};
}

Page TakeBallot(const Visit& visit) {
  const Result<> cast = CastBallot(visit, JOUST_TRY(visit.Account()));
  return cast ? Redirect("/trial-votes/" + visit.parameter()) : BallotPage(visit, cast.error());
}

}  // namespace

std::vector<ConsoleRoute> TrialPageRoutes() {
  using enum ConsoleRoute::Kind;
  return {{kView, "/trials", ShowTrials},
          {kView, "/trials/{}", ShowTrial},
          {kView, "/trials/{}/report.html", DownloadReport},
          {kView, "/trials/{}/replies", ShowTrialReplies},
          {kForm, "/trials/{}/cancel", CancelTrial},
          {kForm, "/trials/{}/promote", PromoteWinners},
          {kView, "/trial-votes/{}", ShowBallot},
          {kForm, "/trial-votes/{}", TakeBallot}};
}

}  // namespace joust::front::web
