#include "base/text.h"
#include "front/api/battles.h"
#include "front/api/handler.h"

namespace joust::front {

Result<Json> StartBattle(Services& services, const std::string& owner,
                         const control::Viewer& viewer, const ChatBody& body) {
  auto [battle, warnings] =
      JOUST_TRY(services.arena.StartBattle({owner, viewer, body.pool}, body.chat));
  warnings.append_range(body.warnings);
  return WithWarnings(warnings, {{"battle_id", battle.id},
                                 {"a", {{"text", battle.a.reply}}},
                                 {"b", {{"text", battle.b.reply}}}});
}

Result<Json> Vote(Services& services, const model::Caller& caller, const net::Request& request) {
  const Json body = JOUST_TRY(ParseJsonBody(request.body));
  wire::Fields fields(body);
  arena::Verdict verdict = arena::Verdict::kTie;
  std::string user_id;
  std::string reason;
  fields.ReadField({.key = "reason", .max = control::TrialVotes::kMaxNoteBytes}, reason);
  fields.Require("winner");
  fields.Read("winner", verdict, arena::kVerdictNames);
  if (caller.kind != model::CallerKind::kVisitor) wire::ReadId(fields, "user_id", user_id);
  fields.WarnOfUnread();
  JOUST_TRY(fields.Check());
  const control::Sides sides =
      JOUST_TRY(services.votes.Cast(caller, request.parameter, verdict, user_id, Trim(reason)));
  std::vector<std::string> warnings = fields.Warnings();
  if (!Trim(reason).empty() && sides.note != Trim(reason)) {
    warnings.emplace_back(
        "The reason was not stored. One is kept only with a battle's first vote, and only if the "
        "server keeps that battle's texts.");
  }
  return WithWarnings(warnings, {{"battle_id", request.parameter},
                                 {"winner", arena::kVerdictNames[verdict]},
                                 {"a", sides.a},
                                 {"b", sides.b}});
}

namespace {

Result<Json> AppStartsBattle(const KeyedCall& call) {
  JOUST_TRY(control::RequireRole(call.caller, control::Role::kApp, "run battles or vote"));
  return StartBattle(call.services, call.caller.name, call.caller,
                     JOUST_TRY(ReadChat(call.request, ChatKind::kBattle, CallerOf(call.caller))));
}

Result<Json> AppVotes(const KeyedCall& call) {
  JOUST_TRY(control::RequireRole(call.caller, control::Role::kApp, "run battles or vote"));
  return Vote(call.services, CallerOf(call.caller), call.request);
}

}  // namespace

std::vector<net::Route> ArenaRoutes(Services& services) {
  return {
      {"POST", "/api/battles", Keyed(services, AppStartsBattle)},
      {"POST", "/api/battles/{}/vote", Keyed(services, AppVotes)},
  };
}

}  // namespace joust::front
