#pragma once

#include <cstdint>

#include "base/names.h"

namespace joust::control {

// Whether the server acts on a finding, only reports it, or does not look.
enum class Enforcement : uint8_t { kOn, kDryRun, kOff };
inline constexpr Names<Enforcement, 3> kEnforcementNames{{"on", "dry_run", "off"}};

}  // namespace joust::control
