// One client's connection: HTTP/1.1 as Boost.Beast parses it, over a socket of Boost.Asio.
#pragma once

#include <atomic>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_dynamic_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <optional>
#include <string>

#include "net/event_loop.h"
#include "net/thread_pool.h"

namespace joust::net {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using ErrorCode = boost::system::error_code;

// For the event loop's thread.
class Connection {
 public:
  // What all connections of a server have in common.
  struct Shared {
    Limits limits;
    EventLoop::Callbacks callbacks;
    std::function<void()> evict_for_memory;
    size_t buffered_bytes = 0;    // Of requests and responses in transit.
    size_t handled_requests = 0;  // They are being answered, or wait for a thread.
    size_t handled_bytes = 0;     // Of their bodies.
    std::atomic<bool> stopping = false;
    ThreadPool pool;
  };

  Connection(Tcp::socket socket, std::string peer, Shared& shared);
  Connection(const Connection&) = delete;
  ~Connection() { shared_.buffered_bytes -= buffered_; }

  asio::awaitable<void> Serve();  // Until the connection has ended.

  // Has Serve() return soon. Call it only while it waits for its client.
  void Close(CloseReason reason);
  // A transfer is late once it has stood still for the stall timeout, or has fallen that far behind
  // a pace of 16 KiB a second. Dripping bytes therefore buys next to no time.
  void CloseIfLate();

  bool waits_for_client() const { return phase_ != Phase::kAnswering && !closed_; }
  const std::string& peer() const { return peer_; }
  size_t buffered() const { return buffered_; }
  Seconds age() const { return age_.Elapsed(); }
  Seconds transfer_time() const { return transfer_.Elapsed(); }
  CloseReason close_reason() const { return closed_.value_or(CloseReason::kDone); }

 private:
  enum class Phase : uint8_t { kIdle, kReading, kAnswering, kWriting };
  // Unlike a string_body, it takes no memory for a length that is only announced.
  using Parser = http::request_parser<http::basic_dynamic_body<boost::beast::flat_buffer>>;

  // Each returns whether the connection can go on.
  asio::awaitable<bool> ServeOne();
  asio::awaitable<bool> Read(Parser* parser, Request* request);
  asio::awaitable<bool> Refuse(Refusal refusal, std::string path);
  asio::awaitable<bool> SendStream(Response* response, bool chunked);
  asio::awaitable<bool> Receive(size_t most);
  asio::awaitable<bool> Send(std::string bytes);

  asio::awaitable<void> InPool(std::function<void()> work);
  std::optional<Refusal> CheckRoom(const Request& request) const;
  Cancelled WatchClient();
  void Enter(Phase phase);
  void Count(size_t buffered);
  void NoteProgress(size_t bytes);

  Tcp::socket socket_;
  std::string peer_;
  Shared& shared_;
  boost::beast::flat_buffer inbox_;
  Phase phase_ = Phase::kIdle;
  std::optional<CloseReason> closed_;
  size_t buffered_ = 0;  // Its share of the server's.
  Stopwatch age_;
  Stopwatch transfer_;
  Stopwatch standstill_;
  size_t moved_ = 0;  // In this transfer.
};

}  // namespace joust::net
