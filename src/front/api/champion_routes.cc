#include "front/api/handler.h"

namespace joust::front {
namespace {

Result<Json> ShowChampion(const PublicCall& call) { return call.services.champion.Show(); }

Result<Json> ChangeChampion(control::ChampionCause cause, const KeyedCall& call) {
  using enum control::ChampionCause;
  JOUST_TRY(control::RequireRole(call.caller, control::Role::kAdmin, "change the champion"));
  const Json body = call.request.body.empty() ? Json::object() : JOUST_TRY(call.Body());
  wire::Fields fields(body);
  std::string id;
  std::string reason;
  bool pin = false;
  if (cause == kSet) {
    fields.Require("submission_id");
    fields.Read("submission_id", id);
    fields.Read("pin", pin);
  }
  fields.Read("reason", reason);
  fields.RejectUnread();
  JOUST_TRY(fields.Check());

  control::Champion& champion = call.services.champion;
  if (cause == kSet) return champion.Set(call.caller, id, pin, reason);
  if (cause == kRollback) return champion.RollBack(call.caller, reason);
  return champion.SetPinned(call.caller, cause == kPin, reason);
}

}  // namespace

std::vector<net::Route> ChampionRoutes(Services& services) {
  using enum control::ChampionCause;
  std::vector<net::Route> routes{{"GET", "/api/champion", Public(services, ShowChampion)}};
  for (const control::ChampionCause cause : {kSet, kRollback, kPin, kUnpin}) {
    routes.push_back({"POST", fmt::format("/api/champion/{}", control::kChampionCauseNames[cause]),
                      Keyed(services, std::bind_front(ChangeChampion, cause))});
  }
  return routes;
}

}  // namespace joust::front
