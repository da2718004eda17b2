#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/names.h"
#include "base/result.h"

namespace joust::control {

enum class ChampionCause : uint8_t {
  kUpgrade,  // It was the champion before there was a history.
  kOldest,
  kVotes,
  kVacancy,  // The champion stopped battling.
  kReturn,   // It battles again.
  kSet,
  kRollback,
  kPin,
  kUnpin,
};
inline constexpr Names<ChampionCause, 9> kChampionCauseNames{
    {"upgrade", "oldest", "votes", "vacancy", "return", "set", "rollback", "pin", "unpin"}};

// One entry in the champion's history.
struct ChampionChange {
  int64_t number = 0;         // From 1, without gaps.
  std::string submission_id;  // It is empty in the entry that a migration leaves.
  Time time;
  ChampionCause cause = ChampionCause::kOldest;
  std::string by;  // The admin, if one made it.
  bool pinned = false;
  std::string explanation;
};

// The part of the Store that holds the champion's history. Its last entry names the champion.
class ChampionStore {
 public:
  virtual ~ChampionStore() = default;

  virtual Result<ChampionChange> Latest() = 0;                // With the number 0 if there is none.
  virtual Result<std::vector<ChampionChange>> History() = 0;  // Oldest first.
  // Compare-and-set: false if another entry has taken its number.
  virtual Result<bool> Append(const ChampionChange& change) = 0;
};

}  // namespace joust::control
