#include "net/loopback_client.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/file.h"
#include "base/text.h"
#include "net/idle_pool.h"

namespace joust::net {
namespace {

constexpr std::string_view kLoopbackPrefix = "http://127.0.0.1:";
constexpr std::chrono::microseconds kLongestBlock{50'000};

// The port, and the path after it.
std::pair<std::string_view, std::string_view> PortAndPath(std::string_view url) {
  url.remove_prefix(kLoopbackPrefix.size());
  const size_t slash = std::min(url.find('/'), url.size());
  return {url.substr(0, slash), url.substr(slash)};
}

std::unexpected<Error> LastSocketError() {
  return Fail(Code::kUnavailable, "{}", std::generic_category().message(errno));
}

// Its calls block for a moment at most, so that a cancellation is noticed.
Result<Descriptor> ConnectOnLoopback(uint16_t port) {
  Descriptor link(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!link) return LastSocketError();
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const timeval moment{.tv_usec = kLongestBlock.count()};
  const int on = 1;
  setsockopt(link.get(), SOL_SOCKET, SO_SNDTIMEO, &moment, sizeof(moment));
  setsockopt(link.get(), SOL_SOCKET, SO_RCVTIMEO, &moment, sizeof(moment));
  setsockopt(link.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  if (connect(link.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 &&
      errno != EINPROGRESS)
    return LastSocketError();
  return link;
}

// One request and its response.
class LoopbackExchange {
 public:
  LoopbackExchange(const Call& call, const Descriptor& link) : call_(call), socket_(link.get()) {
    constexpr size_t kMaxResponseBytes = size_t{256} << 20;
    parser_.body_limit(call.sink ? UINT64_MAX : kMaxResponseBytes);
    parser_.eager(true);
  }

  Result<Response> Run(std::string_view request) {
    JOUST_TRY(Write(request));
    while (!parser_.is_done()) JOUST_TRY(ReadSome());
    Response response{.status = static_cast<int>(parser_.get().result_int()),
                      .body = std::move(parser_.get().body())};
    for (const auto& field : parser_.get())
      response.headers[AsciiLower(field.name_string())] = std::string_view(field.value());
    return response;
  }

  bool got_nothing() const { return !parser_.got_some(); }
  bool can_go_on() const { return parser_.keep_alive(); }

 private:
  Result<> CheckWanted() const {
    if (call_.cancelled && call_.cancelled()) return Fail(Code::kCancelled, "cancelled");
    if (call_.timeout > Seconds(0) && age_.Elapsed() > call_.timeout)
      return Fail(Code::kTimeout, "Timeout was reached");
    return {};
  }

  // A server that refuses a long request may hang up before its end, and has an answer all the
  // same.
  Result<> Write(std::string_view bytes) const {
    while (!bytes.empty()) {
      JOUST_TRY(CheckWanted());
      const ssize_t count = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EAGAIN && errno != EINTR) break;
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
    return {};
  }

  // Close to the deadline, a read would block past it.
  bool CanReadInTime() const {
    const Seconds left = call_.timeout - age_.Elapsed();
    if (call_.timeout == Seconds(0) || left >= kLongestBlock) return true;
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(left, Seconds(0)));
    pollfd readable{.fd = socket_, .events = POLLIN};
    return poll(&readable, 1, static_cast<int>(wait.count())) > 0;
  }

  Result<> ReadSome() {
    constexpr size_t kReadBytes = size_t{16} << 10;
    JOUST_TRY(CheckWanted());
    if (!CanReadInTime()) return {};
    const ssize_t count = recv(socket_, unparsed_.prepare(kReadBytes).data(), kReadBytes, 0);
    if (count < 0) return errno == EAGAIN || errno == EINTR ? Result<>() : LastSocketError();
    if (count == 0 && got_nothing()) return Fail(Code::kUnavailable, "it closed the connection");
    unparsed_.commit(count);
    boost::system::error_code error;
    if (count == 0) parser_.put_eof(error);
    while (!error && unparsed_.size() > 0 && !parser_.is_done())
      unparsed_.consume(parser_.put(unparsed_.data(), error));
    if (error && error != boost::beast::http::error::need_more)
      return Fail(Code::kUnavailable, "{}", error.message());

    const auto status = static_cast<int>(parser_.get().result_int());
    std::string& body = parser_.get().body();
    return call_.sink && status / 100 == 2 && !body.empty()
               ? call_.sink(status, std::exchange(body, {}))
               : Result<>();
  }

  const Call& call_;
  int socket_;
  Stopwatch age_;
  boost::beast::flat_buffer unparsed_;
  boost::beast::http::response_parser<boost::beast::http::string_body> parser_;
};

}  // namespace

bool IsOnLoopback(std::string_view url) {
  if (!url.starts_with(kLoopbackPrefix)) return false;
  const auto [port, path] = PortAndPath(url);
  return ParseNumber<uint16_t>(port) && !path.empty();
}

Result<Response> PostOnLoopback(const Call& call) {
  static IdlePool<Descriptor> pool;
  const auto [port, path] = PortAndPath(call.url);
  const std::string_view body = call.json ? std::string_view(*call.json) : "";
  std::string request = fmt::format(
      "POST {} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nContent-Type: application/json\r\nContent-Length: "
      "{}\r\n",
      path, port, body.size());
  if (!call.bearer.empty())
    request.append("Authorization: Bearer ").append(Printable(call.bearer)).append("\r\n");
  request.append("\r\n").append(body);

  for (Descriptor link = pool.Take(port).value_or(Descriptor());; link = Descriptor()) {
    const bool is_new = !link;
    if (is_new) link = JOUST_TRY(ConnectOnLoopback(ParseNumber<uint16_t>(port).value_or(0)));
    LoopbackExchange exchange(call, link);
    Result<Response> response = exchange.Run(request);
    if (response && exchange.can_go_on()) pool.Keep(port, std::move(link));
    // The server may have closed a kept connection meanwhile.
    if (response || is_new || !exchange.got_nothing() ||
        response.error().code != Code::kUnavailable)
      return response;
  }
}

}  // namespace joust::net
