#include "base/text.h"
#include "front/api/handler.h"
#include "front/api/queries.h"
#include "wire/nullable.h"

namespace joust::front {
namespace {

constexpr size_t kMaxMatrixSide = 200;

Json ToJson(const arena::Effect& effect) {
  return {{"points", effect.points}, {"se", effect.se}, {"provisional", effect.provisional}};
}

Result<Json> ShowFit(const PublicCall& call) {
  Services& services = call.services;
  const std::shared_ptr<const control::Board> board = JOUST_TRY(services.leaderboard.Current());
  int64_t votes = 0;
  for (const arena::PairTally& tally : board->tallies) votes += tally.total();
  const std::string& anchor = board->plain.anchor_id();
  const bool shows_anchor =
      board->plain.Find(anchor) != nullptr && services.submissions.GetVisible(call.viewer, anchor);
  return Json{{"fitted", FormatTime(board->fitted)},
              {"votes", votes},
              {"anchor", shows_anchor ? Json(anchor) : Json()},
              {"length_effect", votes > 0 ? ToJson(board->controlled.length) : Json()},
              {"position_effect", votes > 0 ? ToJson(board->controlled.position) : Json()},
              {"clustered", board->plain.clustering() != nullptr},
              {"outlook", board->outlook()}};
}

Result<Json> ShowHistory(const PublicCall& call) {
  const auto& [services, request, viewer] = call;
  JOUST_TRY(services.submissions.GetVisible(viewer, request.parameter));
  Json points = Json::array();
  for (const control::RatingPoint& point :
       JOUST_TRY(services.leaderboard.HistoryOf(request.parameter))) {
    points.push_back({{"timestamp", FormatTime(point.time)},
                      {"num_battles", point.battles},
                      {"rating", point.rating},
                      {"se", point.se}});
  }
  return points;
}

// Those that the query names, or else those that serve.
Result<std::vector<std::string>> MatrixIds(const PublicCall& call) {
  control::Submissions& submissions = call.services.submissions;
  const net::Request& request = call.request;
  std::vector<std::string> ids;
  const auto given = request.query.find("ids");
  if (given == request.query.end()) {
    for (const control::Submission& each : JOUST_TRY(submissions.ListVisible(
             call.viewer, {control::Status::kDeployed, control::Status::kProtected}))) {
      ids.push_back(each.id);
    }
    return ids;
  }
  const std::vector<std::string_view> names = Split(given->second, ',');
  if (names.size() > kMaxMatrixSide) {
    return Fail({.code = Code::kInvalid, .subject = "ids"},
                "ids names {} submissions. Ask for at most {}.", names.size(), kMaxMatrixSide);
  }
  for (const std::string_view name : names) {
    ids.push_back(JOUST_TRY(submissions.GetVisible(call.viewer, std::string(Trim(name)))).id);
  }
  return ids;
}

Result<Json> ShowMatrix(const PublicCall& call) {
  const std::vector<std::string> ids = JOUST_TRY(MatrixIds(call));
  const std::shared_ptr<const control::Board> board =
      JOUST_TRY(call.services.leaderboard.Current());
  Json matrix = Json::object();
  for (const std::string& row : ids) {
    Json& cells = matrix[row] = Json::object();
    for (const std::string& column : ids) {
      const arena::PairTally votes = board->Between(row, column);
      if (votes.total() == 0) continue;
      const int64_t halves = 2 * votes.a_wins + votes.ties + votes.both_bad;
      cells[column] = {
          {"wins", votes.a_wins},
          {"losses", votes.b_wins},
          {"ties", votes.ties},
          {"both_bad", votes.both_bad},
          {"score", static_cast<double>(halves) / static_cast<double>(2 * votes.total())}};
    }
  }
  return matrix;
}

Json ToJson(const arena::GapToCut& shortfall) {
  return {{"cut_submission", shortfall.cut_id},
          {"cut", shortfall.cut},
          {"gap", shortfall.gap},
          {"se", shortfall.se},
          {"evidence", shortfall.evidence}};
}

Result<Json> ShowEvidence(const PublicCall& call) {
  Services& services = call.services;
  const control::Submission submission =
      JOUST_TRY(services.submissions.GetVisible(call.viewer, call.request.parameter));
  return services.diagnosis.Of(call.viewer, JOUST_TRY(services.Standings({submission})).front());
}

Result<Json> ShowSlices(const KeyedCall& call) {
  JOUST_TRY(RejectUnknown(call.request.query, {"by"}));
  return call.services.battles.Slices(call.caller, net::FieldOf(call.request.query, "by"));
}

Result<Json> ShowRetirement(const PublicCall& call) {
  Services& services = call.services;
  Json decisions = Json::object();
  for (const arena::RetirementDecision& decision : JOUST_TRY(services.retirements.Review())) {
    decisions[decision.id] = {
        {"retire", decision.retire()},
        {"ruling", arena::kRetirementOutcomeNames[decision.outcome]},
        {"rank", decision.rating ? Json(decision.rank) : Json()},
        {"shortfall", decision.shortfall ? ToJson(*decision.shortfall) : Json()},
        {"objection", wire::OrNull(decision.objection)},
        {"explanation", decision.explanation}};
  }
  const control::ArenaOptions& options = services.arena.options();
  return Json{{"mode", control::kEnforcementNames[options.retirement_mode]},
              {"keep", options.retirement.keep},
              {"battle_cap", options.retirement.battle_cap},
              {"min_voters", options.retirement.quorum.min_voters},
              {"decisions", std::move(decisions)}};
}

}  // namespace

std::vector<net::Route> RatingRoutes(Services& services) {
  return {
      {"GET", "/api/ratings", Public(services, ShowFit)},
      {"GET", "/api/ratings/history/{}", Public(services, ShowHistory)},
      {"GET", "/api/ratings/matrix", Public(services, ShowMatrix)},
      {"GET", "/api/ratings/slices", Keyed(services, ShowSlices)},
      {"GET", "/api/models/{}/evidence", Public(services, ShowEvidence)},
      {"GET", "/api/retirement", Public(services, ShowRetirement)},
  };
}

}  // namespace joust::front
