#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "model/caller.h"

namespace joust::control {

// What the operator lets one caller store. Amounts are in bytes, and an empty one is no limit.
struct QuotaOptions {
  std::array<std::optional<uint64_t>, 3> daily;  // Of chats, battles and trials, by CallerKind.
  std::optional<uint64_t> records;               // Of one developer's submissions, in the listings.

  auto& DailyFor(this auto& self, model::CallerKind kind) {
    return self.daily[static_cast<size_t>(kind)];
  }
};

}  // namespace joust::control
