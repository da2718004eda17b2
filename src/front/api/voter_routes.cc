#include "front/api/handler.h"
#include "front/api/paging.h"

namespace joust::front {
namespace {

struct VoterBody {
  std::string voter;
  std::string reason;
  bool undo_retirements = false;
};

Result<VoterBody> ReadVoterBody(const KeyedCall& call, bool excludes) {
  JOUST_TRY(control::RequireRole(call.caller, control::Role::kAdmin, "exclude voters"));
  const Json json = JOUST_TRY(call.Body());
  wire::Fields fields(json);
  VoterBody body;
  fields.Require("voter");
  fields.Read("voter", body.voter);
  fields.Read("reason", body.reason);
  if (excludes) fields.Read("undo_retirements", body.undo_retirements);
  fields.RejectUnread();
  JOUST_TRY(fields.Check());
  return body;
}

Result<Json> ExcludeVoter(const KeyedCall& call) {
  const auto [voter, reason, undo] = JOUST_TRY(ReadVoterBody(call, true));
  const int64_t moved =
      JOUST_TRY(call.services.voter_rules.Exclude({voter, Now(), call.caller.name, reason}));
  const std::vector<std::string> wronged = JOUST_TRY(call.services.retirements.CausedBy(voter));
  if (undo) JOUST_TRY(call.services.retirements.Undo(call.caller, wronged));
  return Json{{"voter", voter},
              {"excluded", true},
              {"votes", moved},
              {"retirements_in_doubt", undo ? Json::array() : Json(wronged)},
              {"redeployed", undo ? Json(wronged) : Json::array()}};
}

Result<Json> IncludeVoter(const KeyedCall& call) {
  const std::string voter = JOUST_TRY(ReadVoterBody(call, false)).voter;
  const int64_t moved = JOUST_TRY(call.services.voter_rules.Include(call.caller.name, voter));
  return Json{{"voter", voter}, {"excluded", false}, {"votes", moved}};
}

Result<Json> SetTrusted(bool trusted, const KeyedCall& call) {
  const std::string voter = JOUST_TRY(ReadVoterBody(call, false)).voter;
  control::VoterRules& rules = call.services.voter_rules;
  if (!trusted) JOUST_TRY(rules.Untrust(call.caller.name, voter));
  const int64_t moved = trusted ? JOUST_TRY(rules.Trust(call.caller.name, voter)) : 0;
  return Json{{"voter", voter}, {"trusted", trusted}, {"votes", moved}};
}

Result<Json> ShowVoters(const KeyedCall& call) {
  JOUST_TRY(control::RequireRole(call.caller, control::Role::kAdmin, "exclude voters"));
  return call.services.voter_rules.Overview();
}

Result<net::Response> ListExcluded(const KeyedCall& call) {
  JOUST_TRY(control::RequireRole(call.caller, control::Role::kAdmin, "exclude voters"));
  return PageOfList(call.request, JOUST_TRY(call.services.voter_rules.ListExcluded()), "voter");
}

}  // namespace

std::vector<net::Route> VoterRoutes(Services& services) {
  return {
      {"GET", "/api/voters", Keyed(services, ShowVoters)},
      {"GET", "/api/voters/excluded", KeyedResponse(services, ListExcluded)},
      {"POST", "/api/voters/exclude", Keyed(services, ExcludeVoter)},
      {"POST", "/api/voters/include", Keyed(services, IncludeVoter)},
      {"POST", "/api/voters/trust", Keyed(services, std::bind_front(SetTrusted, true))},
      {"POST", "/api/voters/untrust", Keyed(services, std::bind_front(SetTrusted, false))},
  };
}

}  // namespace joust::front
