// The spellings of an enum's values, stated once and used in both directions.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace joust {

// `names` lists the enumerators in order, from zero.
template <typename Enum, size_t kCount>
struct Names {
  std::array<std::string_view, kCount> names;

  constexpr std::string_view operator[](Enum value) const {
    return names[std::to_underlying(value)];
  }

  constexpr std::optional<Enum> Find(std::string_view name) const {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) return std::nullopt;
    return static_cast<Enum>(found - names.begin());
  }

  // "a, b or c", for messages.
  std::string Choices() const {
    std::string text(names.front());
    for (size_t i = 1; i < kCount; ++i)
      text.append(i + 1 < kCount ? ", " : " or ").append(names[i]);
    return text;
  }
};

}  // namespace joust
