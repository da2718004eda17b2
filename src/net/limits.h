#pragma once

#include <cstdint>

#include "base/clock.h"
#include "base/names.h"

namespace joust::net {

// What a server grants its connections.
struct Limits {
  size_t connections = 10'000;                // Or half of the open-file limit, if that is less.
  size_t threads = 1024;                      // Requests that are being answered.
  size_t buffered_bytes = size_t{256} << 20;  // Of all requests and responses in transit.
  Seconds idle{30};                           // Between requests.
  Seconds stall_timeout{15};                  // With a slow one: see Connection::CloseIfLate().
  size_t backlog = 1024;                      // Requests that wait for a thread. More get 503.
  size_t handled_bytes = size_t{512} << 20;   // Of the bodies of both kinds. More get 503.
};

// How a connection came to its end.
enum class CloseReason : uint8_t { kDone, kIdle, kSlow, kEvicted };
inline constexpr Names<CloseReason, 4> kCloseReasonNames{{"done", "idle", "slow", "evicted"}};

}  // namespace joust::net
