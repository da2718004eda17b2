#pragma once

#include <cstdint>

#include "base/names.h"

namespace joust::model {

// The inference engine that writes a model's candidates. kDefault leaves the choice to the server.
enum class Runtime : uint8_t { kDefault, kJoust, kVllm };
inline constexpr Names<Runtime, 3> kRuntimeNames{{"default", "joust", "vllm"}};

}  // namespace joust::model
