#include "control/deploy/kubernetes/templates.h"

#include <algorithm>

#include "base/text.h"
#include "wire/fields.h"
#include "wire/settings_file.h"

namespace joust::control::kubernetes {
namespace {

constexpr std::string_view kBuiltIn =
#include "embedded/templates.yaml.inc"
    ;
constexpr std::string_view kVllm =
#include "embedded/vllm.yaml.inc"
    ;

bool IsListOfNamed(const Json& list) {
  return list.is_array() && !list.empty() &&
         std::ranges::all_of(list, [](const Json& item) { return item.contains("name"); });
}

Json FillText(std::string text, const Json& values) {
  for (const auto& [key, value] : values.items()) {
    const std::string mark = "${" + key + "}";
    if (text == mark) return value;
    if (value.is_string()) text = ReplaceAll(text, mark, value.get_ref<const std::string&>());
  }
  return text;
}

}  // namespace

void Overlay(Json& base, const Json& over) {
  if (base.is_object() && over.is_object()) {
    for (const auto& [key, value] : over.items()) {
      if (value.is_null()) {
        base.erase(key);
      } else if (key == "envFrom" && value.is_array() && Member(base, key).is_array()) {
        base[key].insert(base[key].end(), value.begin(), value.end());
      } else {
        Overlay(base[key], value);
      }
    }
  } else if (IsListOfNamed(base) && IsListOfNamed(over)) {
    for (const Json& item : over) {
      const auto same = std::ranges::find_if(
          base, [&](const Json& present) { return present["name"] == item["name"]; });
      if (same == base.end()) {
        base.push_back(item);
      } else {
        Overlay(*same, item);
      }
    }
  } else {
    base = over;
  }
}

Json Fill(const Json& form, const Json& values) {
  if (form.is_string()) return FillText(form.get<std::string>(), values);
  if (form.is_primitive()) return form;
  Json filled(form.type());
  for (const auto& [key, member] : form.items()) {
    Json value = Fill(member, values);
    if (form.is_object()) {
      filled[key] = std::move(value);
    } else if (member.is_string() && value.is_array()) {
      filled.insert(filled.end(), value.begin(), value.end());
    } else {
      filled.push_back(std::move(value));
    }
  }
  return filled;
}

Result<Templates> Templates::Load(const Path& file) {
  Templates templates;
  templates.built_in_ = JOUST_TRY(wire::ParseSettings(kBuiltIn, "templates.yaml"));
  templates.vllm_ = JOUST_TRY(wire::ParseSettings(kVllm, "vllm.yaml"));
  if (file.empty()) return templates;

  templates.operators_ = JOUST_TRY(wire::ReadSettingsFile(file));
  wire::Fields fields(templates.operators_);
  for (const char* key :
       {"workerPod", "vllmPod", "deployment", "service", "inferenceService", "jobPod", "job"}) {
    if (const Json& form = fields.Take(key); form.is_null() || form.is_object()) continue;
    return Fail(Code::kInvalid, "In {}, {} is not a map. Write its fields below it.", file.string(),
                key);
  }
  fields.RejectUnread();
  if (const Result<> known = fields.Check(); !known) {
    return Fail(Code::kInvalid, "In {}, {}", file.string(), known.error().message);
  }
  return templates;
}

Json Templates::Render(std::string_view key, const Json& values, bool on_vllm) const {
  Json object = Fill(Member(built_in_, key), values);
  const auto lay = [&](const Json& layer) {
    if (!layer.is_null()) Overlay(object, Fill(layer, values));
  };
  if (on_vllm) lay(Member(vllm_, key));
  lay(Member(operators_, key));
  if (on_vllm) lay(Member(operators_, "vllmPod"));
  return object;
}

}  // namespace joust::control::kubernetes
