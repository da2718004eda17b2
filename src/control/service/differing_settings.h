#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/json.h"

namespace joust::control {

// For each of some public records, the settings in which they are not all alike, such as
// "profile=q4, temperature=0.7". A blend has none. The model's repo is not among them.
std::vector<std::string> DifferingSettings(std::span<const Json> records);

}  // namespace joust::control
