#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace joust::convert {

// The key-value pairs of a GGUF file.
using Metadata =
    std::map<std::string, std::variant<bool, uint32_t, float, std::string, std::vector<int32_t>,
                                       std::vector<float>, std::vector<std::string>>>;

}  // namespace joust::convert
