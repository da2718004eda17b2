#pragma once

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"

namespace joust::net {

// Open connections between calls, each of which has one to itself. `Link` closes its connection
// when it is destroyed. Thread-safe.
template <typename Link>
class IdlePool {
 public:
  // The one that was last kept for `origin`.
  std::optional<Link> Take(std::string_view origin) {
    // Well before a server of ours closes the connection, or a router forgets it.
    constexpr Seconds kLongestIdle{10};
    constexpr size_t kMostIdle = 512;  // As many as the longest generation queue has in use.
    std::vector<Link> ended;           // They are closed once the lock is released.
    const std::scoped_lock lock(mutex_);
    while (!idle_.empty() &&
           (idle_.size() > kMostIdle || idle_.back().rest.Elapsed() > kLongestIdle)) {
      ended.push_back(std::move(idle_.back().link));
      idle_.pop_back();
    }
    const auto found = std::ranges::find(idle_, origin, &Idle::origin);
    if (found == idle_.end()) return std::nullopt;
    std::optional<Link> link = std::move(found->link);
    idle_.erase(found);
    return link;
  }

  void Keep(std::string_view origin, Link link) {
    const std::scoped_lock lock(mutex_);
    idle_.push_front({std::string(origin), std::move(link)});
  }

 private:
  struct Idle {
    std::string origin;
    Link link;
    Stopwatch rest;
  };

  std::mutex mutex_;
  std::deque<Idle> idle_;  // The latest first.
};

}  // namespace joust::net
