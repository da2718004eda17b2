#pragma once

#include <optional>

#include "base/clock.h"
#include "base/names.h"

namespace joust::control {

// What a developer may read of the battles that their models have fought.
enum class OwnerReading : uint8_t { kNone, kReplies, kAll };
inline constexpr Names<OwnerReading, 3> kOwnerReadingNames{{"none", "replies", "all"}};

// What the operator has decided about users' words.
struct PrivacyOptions {
  bool is_private = false;  // Nothing is shown without a key or a login.
  bool stores_texts = true;
  std::optional<Seconds> text_retention;
  std::optional<Seconds> unvoted_retention;  // Of whole battles.
  OwnerReading owners_read = OwnerReading::kNone;
};

}  // namespace joust::control
