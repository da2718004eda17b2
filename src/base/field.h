// Field lists. A struct names each of its fields once, beside the members:
//
//   struct Sampling {
//     double top_p = 1;
//
//     void VisitFields(this auto& self, auto&& visit) {
//       visit({.key = "top_p", .label = "Top p", .max = 1}, self.top_p);
//     }
//   };
//
// `visit` takes a `const Field&` and the member, which is const if the struct is. JSON, validation,
// flags, the console's form and the OpenAPI document are all such visitors. A field's type is its
// member's, and its default is the member's initial value.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace joust {

// What a member's type does not say. Its views must refer to constants.
struct Field {
  std::string_view key;    // In JSON and in stored rows, so a new key is a new format.
  std::string_view label;  // The console shows only the fields that have one.
  std::string_view help;
  // For an enum, a map by an enum, or a bool that is spelled as a word: the name of each value.
  std::span<const std::string_view> choices;

  // What a user may give. Stored values are read without these limits.
  double min = 0;
  double max = INT32_MAX;  // For a text, or each text of a list, in bytes.
  size_t max_items = 0;    // If set, a list holds at most so many texts, and none is empty.
  bool is_amount = false;  // More than `max` is not wrong but too much: kUnsupported.
  uint64_t flag_unit = 1;  // What 1 stands for in a flag, and in `min` and `max`.

  bool omit_if_zero = false;  // JSON leaves out 0, false, "" or [], which must be the default.
  bool is_secret = false;     // No page, record or message may show it.

  // The value of the enum or bool `T` that has this name.
  template <typename T>
  std::optional<T> Find(std::string_view name) const {
    const auto found = std::ranges::find(choices, name);
    if (found == choices.end()) return std::nullopt;
    return static_cast<T>(found - choices.begin());
  }
  std::string_view NameOf(auto value) const { return choices[static_cast<size_t>(value)]; }
  std::string Choices() const;  // "a, b or c", for messages.
};

template <typename T>
concept HasFields = requires(T& value) { value.VisitFields(nullptr); };

}  // namespace joust
