#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"
#include "http/message.h"

namespace joust::http {

struct Call {
  std::string url;
  std::optional<std::string> json;  // A body makes it a POST.
  std::string bearer;               // Never follows a redirect to another origin.
  Headers headers;
  Seconds timeout{0};  // For the whole call; 0 is none.
  Seconds stall{0};    // For a spell without bytes; 0 is none.
  Cancelled cancelled;

  // Takes a 2xx body in pieces, in place of Response::body. Its error ends the call.
  std::function<Result<>(int status, std::string_view bytes)> sink;
};

// Follows redirects. Any status is a success; the errors are kUnavailable, kTimeout and kCancelled,
// and their message is a bare reason for the caller to put in a sentence. Thread-safe.
Result<Response> Send(const Call& call);

}  // namespace joust::http
