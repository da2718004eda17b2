#pragma once

#include "arena/matchmaking.h"
#include "arena/retirement.h"
#include "control/submission/enforcement.h"

namespace joust::control {

enum class Voters : uint8_t { kAnyone, kLoggedIn };
inline constexpr Names<Voters, 2> kVotersNames{{"anyone", "logged_in"}};

// What the operator has decided about battles.
struct ArenaOptions {
  arena::MatchPolicy matching;
  arena::RetirementPolicy retirement;
  Enforcement retirement_mode = Enforcement::kOn;
  Enforcement screening = Enforcement::kOn;
  std::optional<arena::Anchor> anchor;
  Voters voters = Voters::kAnyone;   // In the console.
  std::optional<size_t> voter_rate;  // Battles a minute.
  std::string address_header;        // In which a proxy gives a visitor's address.
};

}  // namespace joust::control
