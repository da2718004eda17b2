#include "control/service/differing_settings.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "model/format_presets.h"
#include "wire/settings.h"

namespace joust::control {
namespace {

using SettingValues = std::map<std::string, Json>;

SettingValues SettingValuesOf(const Json& record) {
  if (Member(record, "model_repo").is_null()) return {};
  SettingValues settings{{"truncation_step", 0}};  // A record omits that.
  for (const char* key : {"formatter", "model_base", "profile", "reward_formatter", "reward_model"})
    settings[key] = Member(record, key);
  settings["runtime"] = StringOr(record, "runtime", "joust");
  for (const auto& [key, value] : Member(record, "generation_params").items())
    settings[key] = value;
  return settings;
}

// A formatter goes by its preset. What is too long to show gets a number among the `values`.
std::string SpellSetting(const Json& value, const std::set<Json>& values) {
  constexpr size_t kLongest = 40;
  if (value.is_null()) return "none";
  if (value.is_string()) return value;
  if (value.is_number()) return fmt::format("{}", value.get<double>());
  for (const model::FormatPreset& preset : model::FormatPresets()) {
    if (value.is_object() && value == wire::ToJson(preset.formatter))
      return std::string(preset.name);
  }
  const std::string whole = DumpJson(value);
  return whole.size() <= kLongest
             ? whole
             : fmt::format("custom-{}", std::distance(values.begin(), values.find(value)) + 1);
}

}  // namespace

std::vector<std::string> DifferingSettings(std::span<const Json> records) {
  std::vector<SettingValues> all;
  std::map<std::string, std::set<Json>> values;
  for (const Json& record : records) {
    for (const auto& [key, value] : all.emplace_back(SettingValuesOf(record)))
      values[key].insert(value);
  }
  std::vector<std::string> lists;
  for (const SettingValues& settings : all) {
    std::string& list = lists.emplace_back();
    for (const auto& [key, value] : settings) {
      if (values[key].size() < 2) continue;
      list +=
          fmt::format("{}{}={}", list.empty() ? "" : ", ", key, SpellSetting(value, values[key]));
    }
  }
  return lists;
}

}  // namespace joust::control
