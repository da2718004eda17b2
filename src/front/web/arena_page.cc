#include "arena/console_voters.h"
#include "base/hash.h"
#include "front/api/battles.h"
#include "front/api/handler.h"
#include "front/web/visit.h"
#include "wire/character.h"
#include "wire/envelope.h"
#include "wire/field_json.h"

namespace joust::front::web {
namespace {

bool NeedsLogin(const Visit& visit) {
  return visit.services.arena.options().voters == control::Voters::kLoggedIn;
}

// A visitor could claim any name, so they are known by their address.
std::string VisitorOf(const Services& services, const net::Request& request) {
  const std::string address = request.Origin(services.arena.options().address_header);
  return std::string(arena::kVisitorPrefix) + Sha256(services.salt + address).substr(0, 12);
}

Result<std::string> VoterOf(const Visit& visit) {
  // Another site's page cannot send this content type without our consent.
  if (!net::HeaderOf(visit.request.headers, "content-type").starts_with("application/json")) {
    return Fail(Code::kInvalid,
                "The body is not labelled as JSON. Send Content-Type: application/json.");
  }
  if (!NeedsLogin(visit)) return VisitorOf(visit.services, visit.request);
  const control::Principal account = JOUST_TRY(visit.Account());
  JOUST_TRY(visit.CheckCsrfToken());
  return std::string(arena::kAccountPrefix) + account.name;
}

Page ShowArena(const Visit& visit) {
  if (NeedsLogin(visit)) JOUST_TRY(visit.Account());
  const size_t deployed =
      JOUST_TRY(visit.services.submissions.ListVisible(visit.viewer, {control::Status::kDeployed}))
          .size();
  Json characters = JOUST_TRY(visit.Characters());
  return visit.Render("arena.html", {{"characters", std::move(characters)},
                                     {"deployed", deployed},
                                     {"takes_reasons", visit.services.privacy.stores_texts}});
}

Page TakeMessage(const Visit& visit) {
  const std::string voter = JOUST_TRY(VoterOf(visit));
  ChatBody body = JOUST_TRY(
      ReadChat(visit.request, ChatKind::kInConsole, {model::CallerKind::kVisitor, voter}));
  body.chat.user_id = voter;
  body.chat.seed
      .reset();  // Else one vote would tell them each model's reply for all later battles.
  return StartBattle(visit.services, "", visit.viewer, body).transform(wire::JsonResponse);
}

// Their address may have changed meanwhile. The battle's id, which only they know, is the proof.
Page TakeVote(const Visit& visit) {
  const model::Caller visitor{model::CallerKind::kVisitor, JOUST_TRY(VoterOf(visit))};
  Json answer = JOUST_TRY(Vote(visit.services, visitor, visit.request));
  for (const char* side : {"a", "b"}) {
    answer["names"][side] = JOUST_TRY(visit.services.submissions.NameOf(StringOr(answer, side)));
  }
  return wire::JsonResponse(answer);
}

// For the form of one's own character, on this page and on a submission's. Nothing is stored.
Page ReadCard(const Visit& visit) {
  const wire::Character character = JOUST_TRY(
      wire::ParseCharacter(visit.request.body, {.file_name = "this file",
                                                .user_name = model::Conversation().user_name,
                                                .syntax = wire::CardSyntax::kJson,
                                                .seed = RandomSeed()}));
  return wire::JsonResponse(wire::ToJson(character));
}

}  // namespace

std::vector<ConsoleRoute> ArenaPageRoutes() {
  using enum ConsoleRoute::Kind;
  return {{kView, "/arena", ShowArena},
          {kOpenCall, "/arena/character", ReadCard},
          {kOpenCall, "/arena/battles", TakeMessage},
          {kOpenCall, "/arena/battles/{}/vote", TakeVote}};
}

}  // namespace joust::front::web
