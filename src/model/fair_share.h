// Who must make room for whom, in the generation queue and in a worker's cache.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

namespace joust::model {

// What a request takes of a resource.
struct Share {
  bool is_applications = false;
  size_t own = 0;
  size_t with_callers_others = 0;  // Together with the other requests of its caller.
};

using Claim = std::pair<bool, size_t>;

// Nothing if `running` may keep its room. Of several, the one with the greatest claim gives it up:
// first those that an application outranks, and then whoever holds the most. Among equals, that
// caller must keep as much as the newcomer's will have, so two never displace each other in turn.
inline std::optional<Claim> ClaimOn(const Share& running, bool has_streamed,
                                    const Share& newcomer) {
  const bool is_outranked = newcomer.is_applications && !running.is_applications;
  const bool is_greedy_peer =
      newcomer.is_applications == running.is_applications && !has_streamed &&
      running.with_callers_others - running.own >= newcomer.with_callers_others;
  if (!is_outranked && !is_greedy_peer) return std::nullopt;
  return Claim(is_outranked, running.with_callers_others);
}

}  // namespace joust::model
