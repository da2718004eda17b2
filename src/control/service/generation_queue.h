#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "base/result.h"
#include "model/caller.h"

namespace joust::control {

// Bounds the replies that users are waiting for, on all workers together, and divides the places
// among callers. The requests wait in their workers: this only keeps count. Thread-safe.
//
// A visitor may hold a quarter of the places, and a developer half. When all are taken, a newcomer
// displaces the newest request of whoever holds the most, if it goes ahead of them. An application
// goes ahead of the other callers. Otherwise the displaced caller must keep as many places as the
// newcomer will have, and a stream that has begun stays.
class GenerationQueue {
 public:
  struct State {
    size_t length = 0;
    size_t bound = 0;
    uint64_t refused = 0;  // Or displaced. Requests, since the start.
  };

  struct Request {
    model::Caller caller;
    size_t replies = 0;
    std::atomic<bool> has_begun = false;  // Its holder sets it, once some of a reply is passed on.
    std::atomic<bool> is_displaced = false;  // Its holder must then give up.
  };

  // The places are free again once its last copy has gone. The queue must outlive it.
  using Ticket = std::shared_ptr<Request>;

  explicit GenerationQueue(size_t bound) : state_{.bound = bound} {}

  // Takes a place for each reply, or none and fails with kBusy. It never waits. An empty queue
  // takes any request, so that a bound of one still allows a battle.
  Result<Ticket> Enter(const model::Caller& caller, size_t replies);

  State state() const;

 private:
  // These three need `mutex_`.
  size_t HeldBy(const model::Caller& caller) const;
  bool DisplaceFor(const model::Caller& caller, size_t replies);
  void FreePlaces(const Request& request);

  mutable std::mutex mutex_;
  State state_;
  std::list<Request> requests_;  // The newest first.
  std::map<model::Caller, size_t> held_;
};

std::unexpected<Error> Displaced();  // What the caller of a displaced request is told.

}  // namespace joust::control
