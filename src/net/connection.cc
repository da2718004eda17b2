#include "net/connection.h"

#include <poll.h>

#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/buffers_to_string.hpp>

#include "base/log.h"
#include "base/text.h"
#include "net/form.h"

namespace joust::net {
namespace {

constexpr size_t kMaxHeadBytes = size_t{64} << 10;
constexpr size_t kMaxTargetBytes = size_t{8} << 10;
constexpr size_t kSmallRead = size_t{4} << 10;  // What an idle connection keeps ready.
constexpr size_t kLargeRead = size_t{64} << 10;

Refusal Malformed(std::string_view fault) {
  return {400, fmt::format("The request was refused: {}. Check its form.", fault)};
}

Refusal RefusalFor(const ErrorCode& error) {
  if (error == http::error::body_limit) {
    return {413,
            fmt::format("The body is over {}. Send less.", FormatBytes(Server::kMaxBodyBytes))};
  }
  if (error != http::error::header_limit) return Malformed(error.message());
  return Malformed(fmt::format("its headers are over {} KiB", kMaxHeadBytes >> 10));
}

std::string PathOf(std::string_view target) {
  return UnescapeUrl(target.substr(0, target.find('?')));
}

std::optional<Refusal> ReadHead(const http::request_header<>& head, Request& request) {
  const std::string_view target = head.target();
  if (target.size() > kMaxTargetBytes) {
    return Refusal{414,
                   fmt::format("The address is over {} KiB. Shorten it.", kMaxTargetBytes >> 10)};
  }
  request.method = std::string_view(head.method_string());
  request.path = PathOf(target);
  if (target.contains('?')) request.query = ParseForm(target.substr(target.find('?') + 1));
  // Of a repeated header the last counts, which a proxy wrote.
  for (const auto& field : head)
    request.headers[AsciiLower(field.name_string())] = std::string_view(field.value());

  // A proxy might find the end of such a body elsewhere than we do.
  const std::string_view framing = HeaderOf(request.headers, "transfer-encoding");
  if (!framing.empty() && AsciiLower(framing) != "chunked")
    return Malformed("Transfer-Encoding is not chunked");
  const std::string encoding = AsciiLower(HeaderOf(request.headers, "content-encoding"));
  if (encoding == "gzip" || encoding == "deflate" || encoding == "br" || encoding == "zstd") {
    return Refusal{415, "The body is compressed. Send it as it is."};
  }
  return std::nullopt;
}

std::string HeadOf(Response& response) {
  Headers& headers = response.headers;
  headers["x-content-type-options"] = "nosniff";
  if (response.status == 429 || response.status == 503) headers.emplace("retry-after", "1");
  if (!response.body.empty()) headers.emplace("content-type", "text/plain");
  if (!response.stream) headers["content-length"] = std::to_string(response.body.size());
  const std::string_view reason = http::obsolete_reason(http::int_to_status(response.status));
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, reason);
  for (const auto& [name, value] : headers) {
    // A line break in a value would start a header of its own.
    if (!value.contains('\r') && !value.contains('\n'))
      head.append(name).append(": ").append(value).append("\r\n");
  }
  return head + "\r\n";
}

bool HasHungUp(int socket) {
  pollfd state{.fd = socket, .events = POLLRDHUP};
  return poll(&state, 1, 0) > 0;
}

}  // namespace

Connection::Connection(Tcp::socket socket, std::string peer, Shared& shared)
    : socket_(std::move(socket)), peer_(std::move(peer)), shared_(shared) {}

asio::awaitable<void> Connection::Serve() {
  socket_.set_option(Tcp::no_delay(true));
  socket_.non_blocking(true);
  while (co_await ServeOne()) {
    if (inbox_.capacity() > kSmallRead) inbox_.shrink_to_fit();
  }
  // To close with bytes unread would destroy the last response on its way.
  ::shutdown(socket_.native_handle(), SHUT_WR);
  Enter(Phase::kWriting);
  while (co_await Receive(kSmallRead)) inbox_.clear();
}

asio::awaitable<bool> Connection::ServeOne() {
  Request request{.peer = peer_};
  Parser parser;
  parser.header_limit(kMaxHeadBytes);
  parser.body_limit(Server::kMaxBodyBytes);
  if (!co_await Read(&parser, &request)) co_return false;
  const bool is_old = parser.get().version() < 11;
  const bool asks_to_stay = parser.keep_alive();
  request.body = boost::beast::buffers_to_string(parser.release().body().data());
  if (const std::optional<Refusal> refusal = CheckRoom(request))
    co_return co_await Refuse(*refusal, request.path);

  const size_t body_bytes = request.body.size();
  request.cancelled = WatchClient();
  request.age = {};
  Response response{.status = 500};
  ++shared_.handled_requests;
  shared_.handled_bytes += body_bytes;
  co_await InPool([&] { response = shared_.callbacks.answer(request); });
  --shared_.handled_requests;
  shared_.handled_bytes -= body_bytes;
  std::string().swap(request.body);

  // HTTP/1.0 has no chunks, so there a stream ends with its connection.
  const bool stays = asks_to_stay && !is_old && !shared_.stopping;
  if (response.stream && !is_old) response.headers["transfer-encoding"] = "chunked";
  if (stays)
    response.headers["keep-alive"] = fmt::format("timeout={:.0f}", shared_.limits.idle.count());
  if (!stays) response.headers["connection"] = "close";
  const bool wants_body = request.method != "HEAD";
  std::string bytes = HeadOf(response);
  if (wants_body) bytes += std::exchange(response.body, {});
  bool sent = co_await Send(std::move(bytes));
  if (response.stream) {
    if (sent && wants_body) sent = co_await SendStream(&response, !is_old);
    co_await InPool([&] { response = {}; });  // That waits for whatever feeds the stream.
  }
  co_return sent&& stays;
}

asio::awaitable<bool> Connection::Read(Parser* parser, Request* request) {
  Enter(Phase::kIdle);
  Count(inbox_.size());
  if (inbox_.size() == 0 && !co_await Receive(kSmallRead)) co_return false;
  Enter(Phase::kReading);
  while (!parser->is_done()) {
    const bool had_head = parser->is_header_done();
    ErrorCode error = http::error::need_more;
    if (inbox_.size() > 0) inbox_.consume(parser->put(inbox_.data(), error));
    std::optional<Refusal> refusal;
    if (error && error != http::error::need_more) {
      refusal = RefusalFor(error);
    } else if (error && inbox_.size() > kMaxHeadBytes) {
      refusal = Malformed("a line between its chunks does not end");
    } else if (!had_head && parser->is_header_done()) {
      refusal = ReadHead(parser->get(), *request);
    }
    if (refusal) co_return co_await Refuse(*refusal, PathOf(parser->get().target()));
    if (!error) continue;

    if (had_head && request->headers.erase("expect") > 0) {
      constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
      socket_.write_some(asio::buffer(kContinue), error);
    }
    Count(inbox_.size() + parser->get().body().size());
    if (co_await Receive(had_head ? kLargeRead : kSmallRead)) continue;
    if (closed_ != CloseReason::kSlow) co_return false;
    co_return co_await Refuse({408, "The request came too slowly. Send it again."},
                              PathOf(parser->get().target()));
  }
  co_return true;
}

asio::awaitable<bool> Connection::Refuse(Refusal refusal, std::string path) {
  Response response = shared_.callbacks.refuse(refusal, {.path = std::move(path)});
  response.headers["connection"] = "close";
  co_await Send(HeadOf(response) + response.body);
  co_return false;
}

asio::awaitable<bool> Connection::SendStream(Response* response, bool chunked) {
  while (!shared_.stopping) {
    Result<std::optional<std::string>> next = Fail(Code::kInternal, "A stream broke off.");
    co_await InPool([&] { next = response->stream(); });
    LogIfFailed(next);
    if (!next) break;
    const bool is_last = !next->has_value();
    std::string piece = std::move(*next).value_or("");
    // An empty chunk ends the body.
    if (piece.empty() && !is_last) {
      if (HasHungUp(socket_.native_handle())) break;
      continue;
    }
    if (chunked) piece = fmt::format("{:x}\r\n{}\r\n", piece.size(), piece);
    if (!co_await Send(std::move(piece))) break;
    if (is_last) co_return true;
  }
  co_return false;
}

asio::awaitable<bool> Connection::Receive(size_t most) {
  if (closed_) co_return false;
  const auto [error, count] =
      co_await socket_.async_read_some(inbox_.prepare(most), asio::as_tuple);
  inbox_.commit(count);
  NoteProgress(count);
  co_return !error && !closed_;
}

// Even a connection that is being closed gets what the socket takes at once.
asio::awaitable<bool> Connection::Send(std::string bytes) {
  Enter(Phase::kWriting);
  ErrorCode error;
  for (std::string_view rest = bytes;;) {
    const size_t count = socket_.write_some(asio::buffer(rest), error);
    rest.remove_prefix(count);
    NoteProgress(count);
    if (rest.empty()) co_return !closed_;
    Count(bytes.size());
    if (closed_ || (error && error != asio::error::would_block)) co_return false;
    co_await socket_.async_wait(Tcp::socket::wait_write, asio::as_tuple);
  }
}

asio::awaitable<void> Connection::InPool(std::function<void()> work) {
  Enter(Phase::kAnswering);
  Count(0);
  const auto start = [&](auto resume) {
    shared_.pool.Run([&work, resume = std::move(resume)] mutable {
      try {
        work();
      } catch (const std::exception& error) {
        Log(Level::kError, fmt::format("A request failed: {}", error.what()));
      }
      asio::post(std::move(resume));
    });
  };
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it does not see Asio set the frame up.
  co_await asio::async_initiate<const asio::use_awaitable_t<>&, void()>(start, asio::use_awaitable);
}

// A small body always has room, so that large ones cannot shut everyone out.
std::optional<Refusal> Connection::CheckRoom(const Request& request) const {
  const Limits& limits = shared_.limits;
  const size_t bytes = request.body.size();
  const bool has_memory =
      bytes <= kLargeRead || shared_.handled_bytes + bytes <= limits.handled_bytes;
  if (has_memory && shared_.handled_requests < limits.threads + limits.backlog) return std::nullopt;
  return Refusal{503, "The server is handling too many requests. Try again in a moment."};
}

// Most requests end too soon to be worth a look at the socket.
Cancelled Connection::WatchClient() {
  return [&stopping = shared_.stopping, socket = socket_.native_handle(), age = Stopwatch()] {
    constexpr Seconds kFirstLook{0.02};
    return stopping || (age.Elapsed() > kFirstLook && HasHungUp(socket));
  };
}

void Connection::Close(CloseReason reason) {
  closed_ = reason;
  shared_.buffered_bytes -= std::exchange(buffered_, 0);
  socket_.cancel();
}

void Connection::CloseIfLate() {
  constexpr double kBytesPerSecond = 16 << 10;
  const Limits& limits = shared_.limits;
  if (!waits_for_client()) return;
  const Seconds earned(static_cast<double>(moved_) / kBytesPerSecond);
  if (shared_.stopping) {
    Close(CloseReason::kDone);
  } else if (phase_ == Phase::kIdle) {
    if (transfer_time() > limits.idle) Close(CloseReason::kIdle);
  } else if (standstill_.Elapsed() > limits.stall_timeout ||
             transfer_time() > limits.stall_timeout + earned) {
    Close(CloseReason::kSlow);
  }
}

void Connection::Enter(Phase phase) {
  phase_ = phase;
  transfer_ = standstill_ = {};
  moved_ = 0;
}

void Connection::Count(size_t buffered) {
  if (closed_) return;
  shared_.buffered_bytes += buffered - std::exchange(buffered_, buffered);
  shared_.evict_for_memory();
}

void Connection::NoteProgress(size_t bytes) {
  moved_ += bytes;
  if (bytes > 0) standstill_ = {};
}

}  // namespace joust::net
