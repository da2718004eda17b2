#pragma once

#include "arena/matchmaking.h"
#include "arena/retirement.h"

namespace joust::control {

// Whether the server acts on a finding, only reports it, or does not look.
enum class Enforcement : uint8_t { kOn, kDryRun, kOff };
inline constexpr Names<Enforcement, 3> kEnforcementNames{{"on", "dry_run", "off"}};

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
