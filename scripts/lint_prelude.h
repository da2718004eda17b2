// The libraries that most files include. lint.sh parses them once for clang-tidy. The build
// does not use this file.
#pragma once

// The compiler checks the format strings. Clang's analyzer would step through that check at each
// call, and use up its steps for a function there before it reached our own code.
#define FMT_USE_CONSTEVAL 0

#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <expected>
#include <filesystem>
#include <future>
#include <nlohmann/json.hpp>
#include <random>
#include <ranges>
#include <set>
#include <span>
#include <thread>
#include <variant>
