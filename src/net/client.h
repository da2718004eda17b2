#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"
#include "net/message.h"

namespace joust::net {

// Certificates and keys are in PEM.
struct Tls {
  std::string authority;  // Either this or the file replaces the system's certificates.
  std::string authority_file;
  std::string certificate;  // Our own, for a server that asks for one.
  std::string key;
  bool verify = true;
};

// Signs a call with AWS's Signature Version 4.
struct S3Signer {
  std::string region;
  std::string access_key;
  std::string secret_key;
};

// One outgoing HTTP request. Whatever `bytes` points to must outlive Send().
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

  std::string method;                     // If it is neither GET nor a body's POST.
  std::optional<std::string_view> bytes;  // A body whose type is among `headers`.
  bool follow_redirects = true;
  Tls tls;
  std::optional<S3Signer> signer;
  // It may use the connection of an earlier such call. If that turns out to be dead the request is
  // sent again, so it must be safe to repeat. It is for workers: see also PostOnLoopback().
  bool reuses_connection = false;
};

// Any status is a success; the errors are kUnavailable, kTimeout and kCancelled,
// and their message is a bare reason for the caller to put in a sentence. Thread-safe.
Result<Response> Send(const Call& call);

}  // namespace joust::net
