// What the routes have in common.
#pragma once

#include <nlohmann/json.hpp>

#include "front/api/routes.h"
#include "wire/chat.h"

namespace joust::front {

// A request that came with a valid key.
struct KeyedCall {
  Services& services;
  const net::Request& request;
  control::Principal caller;

  const std::string& parameter() const { return request.parameter; }
  Result<Json> Body() const { return ParseJsonBody(request.body); }
  Result<std::string> OnlyText(std::string_view key) const;  // Of a body that has just this member.
};

// Refuses a request without a valid key, and sends what `answer` returns as JSON.
net::Handler Keyed(Services& services, std::function<Result<Json>(const KeyedCall&)> answer);

// The same for an answer that is no JSON, is a stream, or has headers of its own.
net::Handler KeyedResponse(Services& services, Result<net::Response> (*answer)(const KeyedCall&));

// A request to a route that anyone may read. A valid key may show more.
struct PublicCall {
  Services& services;
  const net::Request& request;
  control::Viewer viewer;
};
net::Handler Public(Services& services, Result<Json> (*answer)(const PublicCall&));
net::Handler PublicResponse(Services& services, Result<net::Response> (*answer)(const PublicCall&));

// Has each of the routes but the health check refuse a request without a valid key. `keys` must
// outlive them.
void RequireKeys(std::vector<net::Route>& routes, control::Keys& keys);

net::Response JsonLinesResponse(control::Battles::Lines lines);

struct ChatBody {
  control::ChatRequest chat;
  std::vector<std::string> warnings;
  std::vector<std::string> pool;  // Of a battle, as control::BattleCall has it.
};

// Each takes more than the one before: tags, and then a pool or a pair.
enum class ChatKind : uint8_t { kInConsole, kChat, kBattle };

// Chaiverse's chat body or OpenAI's messages, with user_id, conversation_id and seed.
Result<ChatBody> ReadChat(const net::Request& request, ChatKind kind, model::Caller caller);

// Adds any warnings to an answer, and logs them.
Json WithWarnings(std::span<const std::string> warnings, Json answer);

// Many clients show their users nothing but the reply, so the operator is told as well: of each
// warning once, and of no more than a hundred.
void LogWarnings(std::span<const std::string> warnings);

}  // namespace joust::front
