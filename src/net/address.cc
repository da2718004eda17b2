#include "net/address.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>
#include "base/file.h"
#include "base/text.h"

namespace joust::net {

Result<Address> ParseAddress(std::string_view text) {
  const size_t colon = text.rfind(':');
  const std::string_view host = Trim(text.substr(0, colon), "[] ");
  const auto port = ParseNumber<uint16_t>(Trim(text.substr(colon + 1)));
  if (colon == std::string_view::npos || !port || host.empty() || !IsAlphanumericOr(host, ".-_:")) {
    return Fail(Code::kInvalid, "'{}' is not an address. Write HOST:PORT, such as 127.0.0.1:8700.",
                Excerpt(text));
  }
  return Address{std::string(host), *port};
}

std::string UrlOf(const Address& address) {
  std::string host = address.host;
  if (host == "0.0.0.0") host = "127.0.0.1";
  if (host == "::") host = "::1";
  if (host.contains(':')) host = fmt::format("[{}]", host);
  return fmt::format("http://{}:{}", host, address.port);
}

Result<uint16_t> FindFreePort() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!probe) return FileError(errno, "open", "a socket");
  sockaddr_in bound{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* address = reinterpret_cast<sockaddr*>(&bound);
  socklen_t size = sizeof(bound);
  if (bind(probe.get(), address, size) != 0 || getsockname(probe.get(), address, &size) != 0) {
    return Fail(Code::kUnavailable, "No port is free on 127.0.0.1: {}. Try again in a moment.",
                std::generic_category().message(errno));
  }
  return ntohs(bound.sin_port);
}

std::string EscapeUrl(std::string_view text, std::string_view keep) {
  std::string escaped;
  for (const char c : text) {
    if (IsAlphanumericOr({&c, 1}, "-._~") || keep.contains(c)) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return escaped;
}

}  // namespace joust::net
