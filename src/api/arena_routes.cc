#include "api/battles.h"
#include "api/handler.h"
#include "service/keys.h"

namespace joust {

Result<Json> StartBattle(Services& services, const std::string& owner, const ChatRequest& chat) {
  const Battle battle = JOUST_TRY(services.arena.StartBattle(owner, chat));
  return Json{{"battle_id", battle.id},
              {"a", {{"text", battle.a.reply}}},
              {"b", {{"text", battle.b.reply}}}};
}

Result<Json> Vote(Services& services, const std::string& owner, const http::Request& request) {
  const Json body = JOUST_TRY(ParseJson(request.body, "The body"));
  Fields fields(body);
  Verdict verdict = Verdict::kTie;
  std::string user_id;
  fields.Require("winner");
  fields.Read("winner", verdict, kVerdictNames);
  if (!owner.empty()) ReadId(fields, "user_id", user_id);
  JOUST_TRY(fields.Check());
  const Sides sides =
      JOUST_TRY(services.store.battles().Vote(request.parameter, owner, verdict, user_id));
  return Json{{"battle_id", request.parameter},
              {"winner", kVerdictNames[verdict]},
              {"a", sides.a},
              {"b", sides.b}};
}

namespace {

Result<Json> AppStartsBattle(const KeyedCall& call) {
  JOUST_TRY(RequireRole(call.caller, Role::kApp, "run battles or vote"));
  return StartBattle(call.services, call.caller.name, JOUST_TRY(ReadChat(call.request)));
}

Result<Json> AppVotes(const KeyedCall& call) {
  JOUST_TRY(RequireRole(call.caller, Role::kApp, "run battles or vote"));
  return Vote(call.services, call.caller.name, call.request);
}

}  // namespace

std::vector<http::Route> ArenaRoutes(Services& services) {
  return {
      {"POST", "/api/battles", Keyed(services, AppStartsBattle)},
      {"POST", "/api/battles/{}/vote", Keyed(services, AppVotes)},
  };
}

}  // namespace joust
