// Chaiverse's formulas for the derived fields of a submission's record.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace joust {

// A submission's id is its stem, "_v", and a counter per stem.
std::string IdStem(std::string_view repo);

std::string ModelGroup(std::string_view repo);
std::string ModelSize(uint64_t parameters);  // "24B", "135M"
std::optional<double> WinRatio(int64_t wins, int64_t battles);

}  // namespace joust
