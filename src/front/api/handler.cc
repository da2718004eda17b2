#include "front/api/handler.h"

#include <mutex>
#include <set>

#include "base/log.h"
#include "wire/chat.h"
#include "wire/envelope.h"
#include "wire/messages.h"

namespace joust::front {

namespace {

std::vector<std::string> ReadPool(wire::Fields& fields) {
  constexpr size_t kLargestPool = 200;
  const bool is_pair = !fields.Take("pair").is_null();
  const bool is_pool = !fields.Take("pool").is_null();
  if (is_pair && is_pool) fields.Fault("pair", "cannot go with pool. Give one of them.");
  std::vector<std::string> ids;
  if (is_pair == is_pool) return ids;
  const std::string_view key = is_pair ? "pair" : "pool";
  fields.Read(key, ids);
  if (ids.size() < 2 || ids.size() > (is_pair ? 2 : kLargestPool) ||
      std::set(std::from_range, ids).size() != ids.size()) {
    fields.Expected(
        key, is_pair ? "a list of two different submission ids"
                     : fmt::format("a list of 2 to {} different submission ids", kLargestPool));
  }
  return ids;
}

Result<PublicCall> PublicCallOf(Services& services, const net::Request& request) {
  PublicCall call{services, request};
  if (request.Bearer().empty()) return call;
  const Result<control::Principal> caller = services.keys.Authenticate(request.Bearer());
  if (caller || caller.error().code != Code::kUnauthenticated) call.viewer = JOUST_TRY(caller);
  return call;
}

}  // namespace

Result<std::string> KeyedCall::OnlyText(std::string_view key) const {
  const Json body = JOUST_TRY(Body());
  wire::Fields fields(body);
  std::string text;
  fields.Require(key);
  fields.Read(key, text);
  fields.RejectUnread();
  JOUST_TRY(fields.Check());
  return text;
}

net::Handler Public(Services& services, Result<Json> (*answer)(const PublicCall&)) {
  return [&services, answer](const net::Request& request) {
    return PublicCallOf(services, request).and_then(answer).transform(wire::JsonResponse);
  };
}

net::Handler PublicResponse(Services& services,
                            Result<net::Response> (*answer)(const PublicCall&)) {
  return [&services, answer](const net::Request& request) {
    return PublicCallOf(services, request).and_then(answer);
  };
}

net::Handler KeyedResponse(Services& services, Result<net::Response> (*answer)(const KeyedCall&)) {
  return [&services, answer](const net::Request& request) {
    return services.keys.Authenticate(request.Bearer())
        .and_then(
            [&](const control::Principal& caller) { return answer({services, request, caller}); });
  };
}

void RequireKeys(std::vector<net::Route>& routes, control::Keys& keys) {
  for (net::Route& route : routes) {
    if (route.pattern == "/api/health") continue;
    route.handler = [&keys, handler = std::move(route.handler)](const net::Request& request) {
      return keys.Authenticate(request.Bearer()).and_then([&](const auto&) {
        return handler(request);
      });
    };
  }
}

net::Response JsonLinesResponse(control::Battles::Lines lines) {
  return {.headers = {{"content-type", "application/jsonl"}}, .stream = std::move(lines)};
}

net::Handler Keyed(Services& services, std::function<Result<Json>(const KeyedCall&)> answer) {
  return [&services, answer = std::move(answer)](const net::Request& request) {
    return services.keys.Authenticate(request.Bearer())
        .and_then(
            [&](const control::Principal& caller) { return answer({services, request, caller}); })
        .transform(wire::JsonResponse);
  };
}

Result<ChatBody> ReadChat(const net::Request& request, ChatKind kind, model::Caller caller) {
  const Json body = JOUST_TRY(ParseJsonBody(request.body));
  wire::Fields fields(body);
  control::ChatRequest chat{.conversation = wire::ReadEitherConversation(fields),
                            .cancelled = request.cancelled,
                            .caller = std::move(caller),
                            .age = request.age};
  wire::ReadId(fields, "user_id", chat.user_id);
  wire::ReadId(fields, "conversation_id", chat.conversation_id);
  fields.ReadSeed(chat.seed);
  if (kind != ChatKind::kInConsole) chat.tags = wire::ReadTags(fields);
  std::vector<std::string> pool =
      kind == ChatKind::kBattle ? ReadPool(fields) : std::vector<std::string>();
  fields.WarnOfUnread();
  JOUST_TRY(fields.Check());
  return ChatBody{std::move(chat), fields.Warnings(), std::move(pool)};
}

Json WithWarnings(std::span<const std::string> warnings, Json answer) {
  LogWarnings(warnings);
  for (const std::string& warning : warnings) answer["warnings"].push_back(warning);
  return answer;
}

void LogWarnings(std::span<const std::string> warnings) {
  constexpr size_t kMostLogged = 100;
  static std::mutex mutex;
  static std::set<std::string> logged;
  for (const std::string& warning : warnings) {
    const std::scoped_lock lock(mutex);
    if (logged.size() < kMostLogged && logged.insert(warning).second) {
      Log(Level::kWarning, "A client was told: " + warning);
    }
  }
}

}  // namespace joust::front
