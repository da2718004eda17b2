#include "wire/api_client.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "net/address.h"
#include "wire/envelope.h"

namespace joust::wire {
namespace {

constexpr std::string_view kRemedy =
    "Start it with `joust serve`, or set JOUST_URL to its address.";

}  // namespace

ApiClient::ApiClient(std::string_view url, std::string_view key)
    : url_(TrimEnd(Trim(url), "/")), key_(Trim(key)) {}

Result<std::string> ApiClient::Submit(const Json& request) const {
  return StringOr(JOUST_TRY(Call("models/submit", DumpJson(request))), "submission_id");
}

Result<Json> ApiClient::Record(std::string_view id) const {
  return Call("models/" + net::EscapeUrl(id));
}

Result<Json> ApiClient::OwnStatuses() const { return Call("models/"); }

Result<Json> ApiClient::Act(std::string_view id, std::string_view action) const {
  return Call(fmt::format("models/{}/{}", net::EscapeUrl(id), action), "{}");
}

Result<Json> ApiClient::Chat(std::string_view id, const Json& conversation) const {
  return Call(fmt::format("models/{}/chat", net::EscapeUrl(id)), DumpJson(conversation));
}

Result<Json> ApiClient::Leaderboard() const { return Call("leaderboard"); }

Result<Json> ApiClient::Get(std::string_view route, std::string_view name) const {
  return Call(ReplaceAll(route, "{}", net::EscapeUrl(name)));
}

Result<Json> ApiClient::Post(std::string_view route, std::string_view name,
                             const Json& body) const {
  return Call(ReplaceAll(route, "{}", net::EscapeUrl(name)), DumpJson(body));
}

Result<> ApiClient::ReadLines(std::string_view path, const Sink& sink,
                              std::optional<std::string> body) const {
  std::string unfinished;
  const auto take = [&](std::string_view bytes) {
    unfinished += bytes;
    const size_t whole = unfinished.rfind('\n') + 1;
    Result<> sunk = sink(std::string_view(unfinished).substr(0, whole));
    unfinished.erase(0, whole);
    return sunk;
  };
  return Download(path, take, std::move(body));
}

Result<> ApiClient::Download(std::string_view path, const Sink& sink,
                             std::optional<std::string> body) const {
  Result<> sunk;
  const Result<Json> outcome =
      CallJson({.url = fmt::format("{}/api/{}", url_, path),
                .json = std::move(body),
                .bearer = key_,
                .stall = Seconds(600),  // The server may first fetch a model from S3.
                .sink = [&](int /*status*/, std::string_view bytes) { return sunk = sink(bytes); }},
               "The server at " + url_, kRemedy);
  JOUST_TRY(sunk);
  JOUST_TRY(outcome);
  return {};
}

Result<Json> ApiClient::Call(std::string_view path, std::optional<std::string> body) const {
  // A chat takes as long as the server allows it, and an erasure rewrites the database. Every other
  // call is quick.
  const Seconds timeout(path.ends_with("/chat") || path.ends_with("/erase") ? 0 : 60);
  return CallJson({.url = fmt::format("{}/api/{}", url_, path),
                   .json = std::move(body),
                   .bearer = key_,
                   .timeout = timeout},
                  "The server at " + url_, kRemedy);
}

}  // namespace joust::wire
