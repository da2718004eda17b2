#include <nlohmann/json.hpp>

#include "front/api/handler.h"

namespace joust::front {
namespace {

Result<Json> EraseUser(const KeyedCall& call) {
  return call.services.users.Erase(call.caller, JOUST_TRY(call.OnlyText("user")));
}

Result<net::Response> ExportUser(const KeyedCall& call) {
  return call.services.users.Export(call.caller, JOUST_TRY(call.OnlyText("user")))
      .transform(JsonLinesResponse);
}

}  // namespace

std::vector<net::Route> UserRoutes(Services& services) {
  return {
      // Both take the name in a body, as proxies log addresses.
      {"POST", "/api/users/erase", Keyed(services, EraseUser)},
      {"POST", "/api/users/export", KeyedResponse(services, ExportUser)},
  };
}

}  // namespace joust::front
