#include <nlohmann/json.hpp>

#include "front/api/handler.h"
#include "wire/field_json.h"

namespace joust::front {
namespace {

Result<Json> ListCharacters(const PublicCall& call) {
  Json list = Json::array();
  for (const wire::Character& each : JOUST_TRY(call.services.characters.List())) {
    list.emplace_back(wire::ToJson(each)).erase("warnings");
  }
  return Json{{"characters", std::move(list)}};
}

Result<Json> InstallCharacter(const KeyedCall& call) {
  return call.services.characters.Install(call.caller, call.request.body);
}

Result<Json> RemoveCharacter(const KeyedCall& call) {
  const std::string name = JOUST_TRY(call.OnlyText("name"));
  JOUST_TRY(call.services.characters.Remove(call.caller, name));
  return Json{{"name", name}};
}

}  // namespace

std::vector<net::Route> CharacterRoutes(Services& services) {
  return {
      {"GET", "/api/characters", Public(services, ListCharacters)},
      {"POST", "/api/characters", Keyed(services, InstallCharacter)},
      {"POST", "/api/characters/remove", Keyed(services, RemoveCharacter)},
  };
}

}  // namespace joust::front
