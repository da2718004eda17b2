#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace joust::net {

struct Address {
  std::string host;
  uint16_t port = 0;  // 0 asks for any free port.
};

// Reads "HOST:PORT" or "[IPV6]:PORT".
Result<Address> ParseAddress(std::string_view text);

// The URL at which this machine reaches a server that listens on `address`.
std::string UrlOf(const Address& address);

// A port on loopback that was free a moment ago, for a program that cannot choose its own.
Result<uint16_t> FindFreePort();

// Percent-encodes everything but unreserved characters and those in `keep`.
std::string EscapeUrl(std::string_view text, std::string_view keep = "");

}  // namespace joust::net
