#include "net/event_loop.h"

#include <sys/resource.h>

#include <algorithm>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>
#include <map>
#include <thread>

#include "base/log.h"
#include "net/connection.h"

namespace joust::net {
namespace {

using ByAddress = std::map<std::string_view, size_t>;

constexpr std::chrono::milliseconds kSweepInterval{100};

// The other half of the descriptors is for the database, workers and calls to them.
size_t ConnectionsWithinFileLimit(size_t wanted) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlimit raised{std::clamp<rlim_t>(2 * wanted, files.rlim_cur, files.rlim_max),
                      files.rlim_max};
  if (setrlimit(RLIMIT_NOFILE, &raised) == 0) files = raised;
  return std::min<size_t>(wanted, files.rlim_cur / 2);
}

// A name may stand for several addresses, and the first that is ours serves. It throws.
Tcp::acceptor ListenOn(asio::io_context& io, const Address& address) {
  const auto found =
      Tcp::resolver(io).resolve(address.host, std::to_string(address.port), Tcp::resolver::passive);
  for (auto entry = found.begin();;) {
    try {
      return {io, entry->endpoint()};
    } catch (const boost::system::system_error& error) {
      if (error.code() == asio::error::address_in_use || ++entry == found.end()) throw;
    }
  }
}

class AsioEventLoop final : public EventLoop {
 public:
  AsioEventLoop(const Address& address, const Limits& limits, Callbacks callbacks)
      // NOLINTNEXTLINE(clang-analyzer-optin.cplusplus.VirtualCall): it is inside Asio's resolver.
      : acceptor_(ListenOn(io_, address)),
        port_(acceptor_.local_endpoint().port()),
        shared_{.limits = limits,
                .callbacks = std::move(callbacks),
                .evict_for_memory = [this] { EvictForMemory(); },
                .pool = ThreadPool(limits.threads)} {
    acceptor_.non_blocking(true);
    asio::co_spawn(io_, Accept(), asio::detached);
    asio::co_spawn(io_, Sweep(), asio::detached);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      const std::stop_callback on_stop(stop, [this] { asio::post(io_, [this] { Stop(); }); });
      io_.run();
    });
  }

  AsioEventLoop(const AsioEventLoop&) = delete;

  uint16_t port() const override { return port_; }

 private:
  void Stop() {
    shared_.stopping = true;
    acceptor_.close();
    sweep_timer_.cancel();
  }

  // If there is no room, newcomers wait in the backlog.
  asio::awaitable<void> Accept() {
    asio::steady_timer pause(io_);
    while (!shared_.stopping) {
      co_await acceptor_.async_wait(Tcp::acceptor::wait_read, asio::as_tuple);
      if (shared_.stopping || (connections_.size() < shared_.limits.connections && AcceptOne()))
        continue;
      pause.expires_after(EvictForRoom() ? std::chrono::milliseconds(0) : kSweepInterval);
      co_await pause.async_wait(asio::as_tuple);
    }
  }

  // False if the process or the system is out of descriptors or memory.
  bool AcceptOne() {
    ErrorCode error;
    Tcp::endpoint peer;
    Tcp::socket socket = acceptor_.accept(peer, error);
    if (error) return error == asio::error::would_block || error == asio::error::connection_aborted;
    connections_.emplace_front(std::move(socket), peer.address().to_string(), shared_);
    asio::co_spawn(io_, Serve(connections_.begin()), asio::detached);
    return true;
  }

  asio::awaitable<void> Serve(std::list<Connection>::iterator connection) {
    shared_.callbacks.opened();
    try {
      co_await connection->Serve();
    } catch (const std::exception& error) {
      Log(Level::kError, fmt::format("A connection failed: {}", error.what()));
    }
    shared_.callbacks.closed(connection->close_reason());

    connections_.erase(connection);
  }

  asio::awaitable<void> Sweep() {
    while (!shared_.stopping || !connections_.empty()) {
      sweep_timer_.expires_after(shared_.stopping ? kSweepInterval / 20 : kSweepInterval);
      co_await sweep_timer_.async_wait(asio::as_tuple);
      for (Connection& connection : connections_) connection.CloseIfLate();
    }
  }

  ByAddress SumByAddress(size_t (*amount)(const Connection&)) const {
    ByAddress sums;
    for (const Connection& connection : connections_) sums[connection.peer()] += amount(connection);
    return sums;
  }

  // Of the waiting connections with any claim: the largest, of the address that holds the most.
  Connection* Heaviest(const ByAddress& held, double (*claim)(const Connection&)) {
    Connection* heaviest = nullptr;
    std::pair<size_t, double> most;
    for (Connection& connection : connections_) {
      if (!connection.waits_for_client()) continue;
      const std::pair greed(held.at(connection.peer()), claim(connection));
      if (greed.second <= 0 || greed <= most) continue;
      heaviest = &connection;
      most = greed;
    }
    return heaviest;
  }

  bool EvictForRoom() {
    // In a burst, newcomers would otherwise evict each other before any had sent its request.
    constexpr Seconds kGrace{0.25};
    const ByAddress held = SumByAddress([](const Connection&) { return size_t{1}; });
    Connection* idlest =
        Heaviest(held, [](const Connection& each) { return each.transfer_time().count(); });
    if (idlest == nullptr || idlest->age() < kGrace) return false;
    idlest->Close(CloseReason::kEvicted);
    return true;
  }

  void EvictForMemory() {
    while (shared_.buffered_bytes > shared_.limits.buffered_bytes) {
      const ByAddress held =
          SumByAddress([](const Connection& each) -> size_t { return each.buffered(); });
      Connection* largest = Heaviest(
          held, [](const Connection& each) { return static_cast<double>(each.buffered()); });
      if (largest == nullptr) return;
      largest->Close(CloseReason::kEvicted);
    }
  }

  asio::io_context io_{1};
  Tcp::acceptor acceptor_;
  uint16_t port_;
  asio::steady_timer sweep_timer_{io_};
  Connection::Shared shared_;
  std::list<Connection> connections_;

  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<EventLoop>> EventLoop::Open(const Address& address, Limits limits,
                                                   Callbacks callbacks) {
  limits.connections = ConnectionsWithinFileLimit(limits.connections);
  try {
    return std::make_unique<AsioEventLoop>(address, limits, std::move(callbacks));
  } catch (const boost::system::system_error& error) {
    if (error.code() == asio::error::no_descriptors) {
      return Fail(Code::kUnavailable, "Too many files are open to serve. Raise `ulimit -n`.");
    }
    return Fail(Code::kUnavailable,
                "Cannot listen on {}:{}: it is in use, or not this machine's. Choose another "
                "address with --listen.",
                address.host, address.port);
  }
}

}  // namespace joust::net
