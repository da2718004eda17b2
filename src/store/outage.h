// The one failure of a Store that says nothing about the call: the database could not serve it.
#pragma once

#include "base/result.h"

namespace joust {

inline constexpr std::string_view kOutage = "The database is unavailable";
inline constexpr std::string_view kUnwritable = "The database cannot be written";

// The call had no effect.
inline std::unexpected<Error> Outage() {
  return Fail(Code::kUnavailable, "{}, so nothing was changed. Try again.", kOutage);
}

// The answer to a commit was lost. Only the caller can know whether a second try is safe.
inline std::unexpected<Error> OutageInCommit() {
  return Fail(Code::kUnavailable,
              "{}, and went away while it stored this change. Look whether the change took effect "
              "before you repeat it.",
              kOutage);
}

inline std::unexpected<Error> OutageOfDisk(std::string_view reason) {
  return Fail(Code::kNoSpace,
              "{} ({}), so nothing was changed. Free some disk space and try again.", kUnwritable,
              reason);
}

inline bool IsOutage(const Error& error) {
  if (error.code == Code::kNoSpace) return error.message.starts_with(kUnwritable);
  return error.code == Code::kUnavailable && error.message.starts_with(kOutage);
}

}  // namespace joust
