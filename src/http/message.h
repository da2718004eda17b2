#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace joust::http {

using Headers = std::map<std::string, std::string>;  // Names are in lower case.

// Says whether the one who wanted the work has gone. May be called from any thread.
using Cancelled = std::function<bool()>;

// Empty if it is absent.
inline std::string_view HeaderOf(const Headers& headers, const std::string& name) {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

struct Response {
  int status = 200;
  Headers headers;
  std::string body;

  bool ok() const { return status / 100 == 2; }
};

}  // namespace joust::http
