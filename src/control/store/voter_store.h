#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arena/vote_log.h"
#include "base/result.h"

namespace joust::control {

// After a key's name, this stands for every voter of that key.
inline constexpr std::string_view kEveryUser = "/*";

inline bool NamesWholeKey(std::string_view voter) {
  return voter.size() > kEveryUser.size() && voter.ends_with(kEveryUser);
}

inline std::string KeyIn(std::string_view whole_key) {
  return std::string(whole_key.substr(0, whole_key.size() - kEveryUser.size()));
}

struct Exclusion {
  std::string voter;
  Time time;
  std::string by;  // An admin's name. It is empty if screening has flagged the voter.
  std::string reason;
  bool whole_key = false;  // The store sets it.

  bool operator==(const Exclusion&) const = default;
};

struct Approval {
  std::string voter;
  arena::VoterStanding standing = arena::VoterStanding::kCleared;  // Or kTrusted.
  Time time;
  std::string by;

  bool operator==(const Approval&) const = default;
};

// The part of the Store that says whose votes count. A voter is named as in the exported votes, or
// as KEY/*.
class VoterStore {
 public:
  virtual ~VoterStore() = default;

  // When they were first dealt a battle. kNotFound if never.
  virtual Result<Time> FirstSeen(const std::string& voter) = 0;

  virtual Result<std::vector<arena::PairTally>> TalliesOf(
      const std::string& voter) = 0;  // Counted or not.

  // An excluded voter's votes, past and future, are kept and do not count. Both return how many
  // votes they moved. Exclude() fails as FirstSeen() does, and screening cannot exclude the
  // approved.
  virtual Result<int64_t> Exclude(const Exclusion& exclusion) = 0;
  virtual Result<int64_t> Include(const std::string& voter) = 0;
  virtual Result<std::vector<Exclusion>> Exclusions() = 0;  // Oldest first.

  // It replaces any earlier one. With the standing kOrdinary, it only removes that.
  virtual Result<> Approve(const Approval& approval) = 0;
  virtual Result<std::vector<Approval>> Approvals() = 0;  // Oldest first.
};

}  // namespace joust::control
