#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "net/address.h"
#include "net/cors.h"
#include "net/limits.h"
#include "net/message.h"

namespace joust::net {

// An incoming request, read whole before its handler is called.
struct Request {
  std::string path;
  std::string parameter;  // What stood for the route's "{}".
  std::multimap<std::string, std::string> query;
  std::string peer;  // The address at the other end of the connection.
  Headers headers;
  std::string body;
  // The client has hung up, or the server is stopping. A copy is good until the response has ended.
  Cancelled cancelled;
  std::string method;
  Stopwatch age;  // Since its last byte came.

  std::string_view Bearer() const;
  // The peer, or the address that a proxy gives in this header. Of those in it, only the last is
  // the proxy's own word. An IPv6 address counts by its first 64 bits, as one host may have the
  // rest.
  std::string Origin(const std::string& proxy_header) const;
};

// Called on many threads at once.
using Handler = std::function<Result<Response>(const Request&)>;

// Words an error for whoever asked. Of a request that was refused unread, only the path is known.
using ErrorRenderer = std::function<Response(const Error&, const Request&)>;

struct Route {
  std::string method;   // "GET" or "POST"
  std::string pattern;  // May hold one "{}", which matches within one segment of the path.
  Handler handler;
  bool takes_head = true;  // A GET that changes something must not.
};

// Hears what a server does, on many threads at once.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void Offered(const Route& route) = 0;  // Once for each, before any request.
  virtual void Opened() = 0;
  virtual void Closed(CloseReason reason) = 0;
  virtual void Began(const Route& route) = 0;
  virtual void Answered(const Route& route, int status, Seconds time) = 0;  // Or began a stream.
  virtual void Refused(int status) = 0;                                     // It reached no route.
};

// Serves from Start() until it is destroyed, which waits for the requests in flight.
class Server {
 public:
  static constexpr size_t kMaxBodyBytes = size_t{8} << 20;

  // The first route that matches answers. `render` turns every error into a response. `observer`
  // must outlive the server.
  static Result<std::unique_ptr<Server>> Start(const Address& address, std::vector<Route> routes,
                                               ErrorRenderer render, Observer* observer = nullptr,
                                               const Limits& limits = {}, CorsPolicy cors = {});
  Server(const Server&) = delete;
  ~Server();

  const std::string& url() const;

 private:
  class State;
  explicit Server(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace joust::net
