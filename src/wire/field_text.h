// The JSON text of a struct that has a field list (base/field.h), without ToJson()'s many small
// allocations. It is for what every reply and battle writes.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <type_traits>
#include <vector>

#include "wire/field_json.h"

namespace joust::wire {

// The visitor that appends each field to `out`, which ends within an object.
struct JsonTextWriter {
  std::string& out;

  template <typename T>
  void operator()(const Field& field, const T& value) const {
    if (IsOmitted(field, value)) return;
    if (!out.ends_with('{')) out += ',';
    AppendJsonString(field.key, out);
    out += ':';
    Write(field, value);
  }

  template <typename T>
  void Write(const Field& field, const T& value) const {
    if constexpr (HasFields<T>) {
      out += '{';
      value.VisitFields(*this);
      out += '}';
    } else if constexpr (std::is_enum_v<T>) {
      AppendJsonString(field.NameOf(value), out);
    } else if constexpr (std::is_same_v<T, bool>) {
      out +=
          field.choices.empty() ? fmt::to_string(value) : fmt::format("{:?}", field.NameOf(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      out += std::isfinite(value) ? fmt::to_string(value) : "null";
    } else {
      AppendJsonString(value, out);
    }
  }

  template <typename T>
  void Write(const Field& field, const std::vector<T>& list) const {
    out += '[';
    for (const T& item : list) {
      if (&item != list.data()) out += ',';
      Write(field, item);
    }
    out += ']';
  }
};

template <HasFields T>
std::string DumpFields(const T& value) {
  constexpr size_t kUsualBytes = 4096;
  std::string text;
  text.reserve(kUsualBytes);
  JsonTextWriter{text}.Write({}, value);
  return text;
}

}  // namespace joust::wire
