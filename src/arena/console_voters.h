// How the names of the console's voters start. They are stored, and some queries spell the first.
#pragma once

#include <string_view>

namespace joust::arena {

inline constexpr std::string_view kAccountPrefix = "account-";  // Then the name of the login's key.
inline constexpr std::string_view kVisitorPrefix = "visitor-";  // Then a digest of the address.

}  // namespace joust::arena
