// The application's own metrics, such as a purchase.
#pragma once

#include <string>

#include "base/clock.h"

namespace joust::control {

inline constexpr size_t kMaxOwnMetrics = 16;  // Different names in one experiment.

// Something that a user of an experiment did.
struct MetricEvent {
  std::string experiment;
  std::string owner;  // The name of the key that the user chats with.
  std::string user_id;
  std::string metric;
  double value = 1;
  std::string event_id;  // If it is given, a second report of the event changes nothing.
  Time created;
};

}  // namespace joust::control
