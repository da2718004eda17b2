// JSON for any struct that has a field list (base/field.h). Include it only in .cc files.
//
// Nothing here validates or fails. It is for what Joust itself wrote, which must stay readable
// whatever the rules for requests become. What a user sends goes through wire::Fields.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <type_traits>
#include <vector>

#include "base/clock.h"
#include "base/field.h"
#include "base/json.h"

namespace joust::wire {

template <typename T>
bool IsOmitted(const Field& field, const T& value) {
  if constexpr (std::is_scalar_v<T> || std::is_same_v<T, std::string> ||
                std::is_same_v<T, std::vector<std::string>>) {
    return field.omit_if_zero && value == T();
  }
  return false;
}

// The visitor that adds each field to `object`. An empty optional is null.
struct JsonWriter {
  Json& object;

  template <typename T>
  void operator()(const Field& field, const T& value) const {
    if (!IsOmitted(field, value)) Write(field, value, object[field.key]);
  }

 private:
  template <typename T>
  static void Write(const Field& field, const T& value, Json& json) {
    if constexpr (HasFields<T>) {
      value.VisitFields(JsonWriter{json});
    } else if constexpr (std::is_enum_v<T>) {
      json = field.NameOf(value);
    } else if constexpr (std::is_same_v<T, bool>) {
      json = field.choices.empty() ? Json(value) : Json(field.NameOf(value));
    } else if constexpr (std::is_same_v<T, Seconds>) {
      json = value.count();
    } else {
      json = value;
    }
  }

  template <typename T>
  static void Write(const Field& field, const std::optional<T>& value, Json& json) {
    if (value) Write(field, *value, json);
  }

  template <typename T>
  static void Write(const Field& field, const std::vector<T>& list, Json& json) {
    json = Json::array();
    for (const T& item : list) Write(field, item, json.emplace_back());
  }

  template <typename Key, typename T>
  static void Write(const Field& field, const std::map<Key, T>& map, Json& json) {
    json = Json::object();
    for (const auto& [key, value] : map) {
      if constexpr (std::is_enum_v<Key>) {
        Write({}, value, json[field.NameOf(key)]);
      } else {
        Write(field, value, json[key]);
      }
    }
  }
};

// The visitor that sets each field from `object`. A member that is absent or of another type leaves
// its field as it was, and unknown members are ignored.
struct JsonReader {
  const Json& object;

  void operator()(const Field& field, auto& value) const {
    Read(field, Member(object, field.key), value);
  }

 private:
  template <typename T>
  static void Read(const Field& field, const Json& json, T& value) {
    if constexpr (HasFields<T>) {
      value.VisitFields(JsonReader{json});
    } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      if (json.is_boolean()) value = static_cast<T>(json.get<bool>());
      if (json.is_string()) value = field.Find<T>(json.get<std::string>()).value_or(value);
    } else if constexpr (std::is_same_v<T, Seconds>) {
      if (json.is_number()) value = Seconds(json.get<double>());
    } else if constexpr (std::is_unsigned_v<T>) {
      value = static_cast<T>(AsCount(json).value_or(value));
    } else if constexpr (std::is_integral_v<T>) {
      if (json.is_number_integer()) json.get_to(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      if (json.is_number()) json.get_to(value);
    } else {
      if (json.is_string()) value = json.get_ref<const std::string&>();
    }
  }

  template <typename T>
  static void Read(const Field& field, const Json& json, std::optional<T>& value) {
    if (!json.is_null()) Read(field, json, value.emplace());
  }

  template <typename T>
  static void Read(const Field& field, const Json& json, std::vector<T>& list) {
    if (!json.is_array()) return;
    list.clear();
    for (const Json& item : json) Read(field, item, list.emplace_back());
  }

  template <typename Key, typename T>
  static void Read(const Field& field, const Json& json, std::map<Key, T>& map) {
    if (!json.is_object()) return;
    for (const auto& [name, item] : json.get_ref<const Json::object_t&>()) {
      if constexpr (std::is_enum_v<Key>) {
        if (const std::optional<Key> key = field.Find<Key>(name)) Read({}, item, map[*key]);
      } else {
        Read(field, item, map[name]);
      }
    }
  }
};

template <HasFields T>
Json ToJson(const T& value) {
  Json object;
  value.VisitFields(JsonWriter{object});
  return object;
}

template <HasFields T>
T FromJson(const Json& object) {
  T value;
  value.VisitFields(JsonReader{object});
  return value;
}

}  // namespace joust::wire
