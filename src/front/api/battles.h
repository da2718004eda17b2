// The two calls of a battle, for applications and for the console. A visitor's owner is empty.
#pragma once

#include "front/api/handler.h"

namespace joust::front {

Result<Json> StartBattle(Services& services, const std::string& owner,
                         const control::Viewer& viewer, const ChatBody& body);
Result<Json> Vote(Services& services, const model::Caller& caller, const net::Request& request);

}  // namespace joust::front
