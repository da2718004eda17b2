// Listens on a port, and does all the waiting for clients on one thread.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "net/address.h"
#include "net/limits.h"
#include "net/server.h"

namespace joust::net {

// Why a request is turned away before any route sees it.
struct Refusal {
  int status = 400;
  std::string message;
};

// A request gets a thread of its own only once it has arrived whole, and gives it back without
// waiting for the response to be read, so a slow or idle client costs a descriptor and a buffer.
// When those run short, the address that holds the most of them loses a connection.
class EventLoop {
 public:
  struct Callbacks {
    std::function<Response(Request&)> answer;  // Called on many threads at once.
    // These three must not block. Of a refused request, only the path is known.
    std::function<Response(const Refusal&, const Request&)> refuse;
    std::function<void()> opened;
    std::function<void(CloseReason)> closed;
  };

  // Raises the process's open-file limit as far as it needs and may.
  static Result<std::unique_ptr<EventLoop>> Open(const Address& address, Limits limits,
                                                 Callbacks callbacks);
  virtual ~EventLoop() =
      default;  // Cancels the requests that are being answered, and waits for them.

  virtual uint16_t port() const = 0;
};

}  // namespace joust::net
