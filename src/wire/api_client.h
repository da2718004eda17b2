#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

namespace joust::wire {

// A client of the server's API. Errors carry the server's own message.
class ApiClient {
 public:
  ApiClient(std::string_view url, std::string_view key);

  Result<std::string> Submit(const Json& request) const;  // The new submission's id.
  Result<Json> Record(std::string_view id) const;
  Result<Json> OwnStatuses() const;
  Result<Json> Act(std::string_view id, std::string_view action) const;
  Result<Json> Chat(std::string_view id, const Json& conversation) const;
  Result<Json> Leaderboard() const;

  // Any route under /api. `name` is escaped, and takes the place of "{}".
  Result<Json> Get(std::string_view route, std::string_view name = "") const;
  Result<Json> Post(std::string_view route, std::string_view name, const Json& body) const;

  // These hand `sink` an answer of any size as it comes: in pieces that end with a line, or in any.
  // `path` is under /api, and is escaped already. A body makes it a POST.
  using Sink = std::function<Result<>(std::string_view piece)>;
  Result<> ReadLines(std::string_view path, const Sink& sink,
                     std::optional<std::string> body = std::nullopt) const;
  Result<> Download(std::string_view path, const Sink& sink,
                    std::optional<std::string> body = std::nullopt) const;

 private:
  Result<Json> Call(std::string_view path, std::optional<std::string> body = std::nullopt) const;

  std::string url_;
  std::string key_;
};

}  // namespace joust::wire
