#include "control/service/differing_settings.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "model/format_presets.h"
#include "wire/settings.h"

namespace joust::control {
namespace {

// Calls a formatter by its preset, or else by a number.
class FormatterNames {
 public:
  std::string Of(const Json& formatter) {
    if (formatter.is_string()) return formatter;  // "auto", until its preset is known.
    for (const model::FormatPreset& preset : model::FormatPresets()) {
      if (formatter == wire::ToJson(preset.formatter)) return std::string(preset.name);
    }
    return fmt::format("custom-{}",
                       custom_.try_emplace(formatter, custom_.size() + 1).first->second);
  }

 private:
  std::map<Json, size_t> custom_;
};

using SpelledSettings = std::map<std::string, std::string>;

SpelledSettings SpellSettings(const Json& record, FormatterNames& formatters) {
  constexpr size_t kLongestValue = 40;
  if (Member(record, "model_repo").is_null()) return {};
  SpelledSettings settings{{"formatter", formatters.Of(Member(record, "formatter"))},
                           {"profile", StringOr(record, "profile")},
                           {"reward_model", StringOr(record, "reward_model")},
                           {"truncation_step", "0"}};  // A record omits that.
  for (const auto& [key, value] : Member(record, "generation_params").items()) {
    settings[key] = value.is_number() ? fmt::format("{}", value.get<double>())
                                      : Excerpt(DumpJson(value), kLongestValue);
  }
  return settings;
}

}  // namespace

std::vector<std::string> DifferingSettings(std::span<const Json> records) {
  FormatterNames formatters;
  std::vector<SpelledSettings> all;
  std::map<std::string, std::set<std::string>> values;
  for (const Json& record : records) {
    for (const auto& [key, value] : all.emplace_back(SpellSettings(record, formatters)))
      values[key].insert(value);
  }
  std::vector<std::string> lists;
  for (const SpelledSettings& settings : all) {
    std::string& list = lists.emplace_back();
    for (const auto& [key, value] : settings) {
      if (values[key].size() > 1)
        list += fmt::format("{}{}={}", list.empty() ? "" : ", ", key, value);
    }
  }
  return lists;
}

}  // namespace joust::control
