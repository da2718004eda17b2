#include "wire/settings.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "model/format_check.h"
#include "model/reward_head.h"
#include "model/source_kind.h"
#include "wire/field_json.h"
#include "wire/reward.h"

namespace joust::wire {
namespace {

constexpr size_t kMaxMembers = 32;
constexpr std::string_view kAutoFormatter = "auto";

// Spells a repo as "owner/name" or "owner/name@revision", however it was typed. Whether the caller
// may name any other kind of source is for CheckSource() to say.
void ReadRepo(Fields& fields, std::string_view key, std::string& repo) {
  fields.Read(key, repo);
  if (!fields.Take(key).is_string()) return;
  if (model::KindOfSource(repo) != model::SourceKind::kHub) {
    repo = std::string(Trim(repo));
  } else if (const Result<model::ModelRef> ref = model::ParseModelRef(repo)) {
    repo = model::Spell(*ref);
  } else {
    fields.Fault(key, ref.error());
  }
}

void ReadRewardModel(Fields& fields, std::string_view key, std::string& model) {
  const Json& given = fields.Take(key);
  const std::string text(given.is_string() ? Trim(given.get_ref<const std::string&>()) : "");
  const std::optional<std::string> trained = model::TrainedName(text);
  if (const std::string word = AsciiLower(text);
      word == model::kNoReward || word == model::kDefaultReward || word == model::kLongestReward) {
    model = word;
  } else if (!trained) {
    ReadRepo(fields, key, model);
  } else if (const Result<> named = CheckRewardName(*trained)) {
    model = text;
  } else {
    fields.Fault(key, named.error());
  }
}

bool IsHubToken(std::string_view text) { return IsAlphanumericOr(text, "_-."); }

// No fault may quote it.
std::string ReadSecret(Fields& fields, std::string_view key, std::string_view what,
                       bool (*is_valid)(std::string_view)) {
  const Json& given = fields.Take(key);
  std::string secret(given.is_string() ? Trim(given.get_ref<const std::string&>()) : "");
  if ((!given.is_string() && !given.is_null()) || !is_valid(secret)) {
    fields.Fault(key, fmt::format("is not {}; copy it again.", what));
  }
  return secret;
}

// The templates themselves, "auto", or the name of a preset.
void ReadModelFormatter(Fields& fields, model::Settings& settings) {
  const Json& given = fields.Take("formatter");
  if (!given.is_string()) {
    settings.formatter = ReadFormatter(fields.Child("formatter"));
    return;
  }
  const std::string name = AsciiLower(Trim(given.get_ref<const std::string&>()));
  if (name == kAutoFormatter) {
    settings.auto_formatter = true;
  } else if (const model::FormatPreset* preset = model::FindPreset(name)) {
    model::ApplyPreset(*preset, settings);
  } else {
    std::string choices = fmt::format("an object of templates, or one of {}", kAutoFormatter);
    for (const model::FormatPreset& known : model::FormatPresets())
      choices += fmt::format(", {}", known.name);
    fields.Expected("formatter", choices);
  }
}

void CheckAudience(Fields& fields, const model::Audience& audience) {
  if (audience.is_private || audience.readers.empty()) return;
  fields.Fault("readers", "is only for a private submission; set private to true as well.");
}

// Reads an option that has rules beyond its type and limits. False if `key` is no such option.
bool ReadSpecialOption(Fields& fields, std::string_view key, model::Settings& settings) {
  if (key == "model_repo") {
    fields.Require(key);
    ReadRepo(fields, key, settings.model_repo);
  } else if (key == "model_base") {
    const bool is_blank =
        fields.Take(key).is_string() && fields.Take(key).get_ref<const std::string&>().empty();
    if (!is_blank) ReadRepo(fields, key, settings.model_base);
  } else if (key == "reward_model") {
    // Chaiverse's records say reward_model, and its client says reward_repo.
    ReadRewardModel(fields, key, settings.reward_model);
    ReadRewardModel(fields, "reward_repo", settings.reward_model);
  } else if (key == "formatter") {
    ReadModelFormatter(fields, settings);
  } else if (key == "reward_formatter") {
    settings.reward_formatter = ReadFormatter(fields.Child(key));
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool FitsAHeader(std::string_view text) {
  constexpr size_t kMaxKeyBytes = 4096;
  return text.size() <= kMaxKeyBytes &&
         std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

model::Formatter ReadFormatter(Fields fields) {
  model::Formatter formatter;
  fields.ReadFields(formatter);
  for (const auto& [name, problem] : model::FindTemplateFaults(formatter))
    fields.Fault(name, problem);
  fields.RejectUnread();
  return formatter;
}

SubmitRequest ReadSubmitRequest(Fields& fields) {
  SubmitRequest request;
  request.settings.VisitOptions([&](const Field& field, auto& value) {
    if (!ReadSpecialOption(fields, field.key, request.settings)) fields.ReadField(field, value);
  });
  CheckAudience(fields, request.settings.audience);
  request.has_reward_formatter = !fields.Take("reward_formatter").is_null();
  request.hub_token = ReadSecret(fields, "hf_auth_token", "a Hugging Face token", IsHubToken);
  request.upstream_key = ReadSecret(fields, "upstream_key", "an API key", FitsAHeader);
  fields.RejectUnread();
  return request;
}

Result<SubmitRequest> ParseSubmitRequest(const Json& body) {
  Fields fields(body);
  SubmitRequest request = ReadSubmitRequest(fields);
  JOUST_TRY(fields.Check());
  return request;
}

Result<SubmitRequest> ParseBlendRequest(const Json& body) {
  model::Settings settings;
  Fields fields(body);
  fields.Read("submissions", settings.members);
  const size_t count = settings.members.size();
  if (count < 2 || count > kMaxMembers ||
      std::set(std::from_range, settings.members).size() != count) {
    fields.Expected("submissions", fmt::format("a list of 2 to {} different ids", kMaxMembers));
  }
  fields.ReadField(model::kModelNameField, settings.model_name);
  fields.ReadFields(settings.audience);
  CheckAudience(fields, settings.audience);
  fields.RejectUnread();
  JOUST_TRY(fields.Check());
  return SubmitRequest{std::move(settings)};
}

Result<model::Audience> ParseAudience(const Json& body) {
  model::Audience audience;
  Fields fields(body);
  fields.Require("private");
  fields.ReadFields(audience);
  CheckAudience(fields, audience);
  fields.RejectUnread();
  JOUST_TRY(fields.Check());
  return audience;
}

Result<SubmitRequest> Amend(const model::Settings& settings, const Json& changes) {
  JOUST_TRY(Fields(changes).Check());
  Json body = ToJson(settings);
  if (changes.is_object()) body.merge_patch(changes);
  if (settings.is_blend()) return ParseBlendRequest(body);
  SubmitRequest request = JOUST_TRY(ParseSubmitRequest(body));
  if (request.settings.reward_model != settings.reward_model) {
    request.has_reward_formatter = !Member(changes, "reward_formatter").is_null();
    // A trained model's formatter goes with that model.
    if (!request.has_reward_formatter && model::TrainedName(settings.reward_model)) {
      request.settings.reward_formatter = {};
    }
  }
  return request;
}

Result<model::Settings> SettingsFrom(const Json& json) {
  model::Settings settings;
  const JsonReader read{json};
  settings.VisitOptions(read);
  read({"submissions"}, settings.members);
  settings.auto_formatter = StringOr(json, "formatter") == kAutoFormatter;
  if (settings.is_blend() || !settings.model_repo.empty()) return settings;
  return Fail(Code::kCorrupt,
              "The database holds settings without a model. Restore it from a backup.");
}

PredictRequest RequestFor(const model::Settings& settings, model::Conversation conversation) {
  return {std::move(conversation), settings.formatter, settings.reward_formatter,
          settings.generation};
}

Json ToJson(const model::GenerationParams& params) {
  return ToJson<model::GenerationParams>(params);
}

Json ToJson(const model::Formatter& formatter) { return ToJson<model::Formatter>(formatter); }

Json ToJson(const model::Settings& settings) {
  if (settings.is_blend()) {
    Json blend{{"submissions", settings.members}, {"model_name", settings.model_name}};
    settings.audience.VisitFields(JsonWriter{blend});
    return blend;
  }
  Json json;
  settings.VisitOptions(JsonWriter{json});
  if (settings.auto_formatter) json["formatter"] = kAutoFormatter;
  return json;
}

}  // namespace joust::wire
