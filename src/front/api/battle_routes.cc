#include <nlohmann/json.hpp>

#include "front/api/handler.h"
#include "front/api/queries.h"

namespace joust::front {
namespace {

Result<Json> FindBattles(const KeyedCall& call) {
  const auto [filter, paging] = JOUST_TRY(ReadBattleQuery(call.request.query));
  return call.services.battles.Find(call.caller, filter, paging);
}

Result<Json> ShowBattle(const KeyedCall& call) {
  return call.services.battles.Get(call.caller, call.parameter());
}

}  // namespace

std::vector<net::Route> BattleRoutes(Services& services) {
  return {
      {"GET", "/api/battles", Keyed(services, FindBattles)},
      {"GET", "/api/battles/{}", Keyed(services, ShowBattle)},
  };
}

}  // namespace joust::front
