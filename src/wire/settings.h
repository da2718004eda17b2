// A submission's settings in Chaiverse's JSON.
#pragma once

#include <string>

#include "model/settings.h"
#include "wire/fields.h"
#include "wire/predict.h"

namespace joust::wire {

struct SubmitRequest {
  model::Settings settings;
  std::string hub_token;
  bool has_reward_formatter = false;  // If not, a trained reward model brings its own.
  std::string upstream_key;

  // The settings' options, and then the secrets, which are not stored with them.
  void VisitOptions(this auto& self, auto&& visit) {
    self.settings.VisitOptions(visit);
    visit({.key = "hf_auth_token",
           .label = "Hub token",
           .help = "For a private repo. It is erased after use.",
           .is_secret = true},
          self.hub_token);
    visit({.key = "upstream_key",
           .label = "API key",
           .help = "For a hosted model: an admin gives URL#MODEL as its repo.",
           .is_secret = true},
          self.upstream_key);
  }
};

// These fail as Fields::Check() does, with all faults in one message. None quotes a secret.
Result<SubmitRequest> ParseSubmitRequest(const Json& body);
Result<SubmitRequest> ParseBlendRequest(const Json& body);
Result<model::Audience> ParseAudience(const Json& body);

// For a caller that wants each fault apart: they are left in `fields`.
SubmitRequest ReadSubmitRequest(Fields& fields);

// `settings`, with `changes` laid over them as a JSON merge patch: null restores a default. A
// change of reward model lets a trained one bring its formatter.
Result<SubmitRequest> Amend(const model::Settings& settings, const Json& changes);

// The worker's call that answers `conversation` with these settings.
PredictRequest RequestFor(const model::Settings& settings, model::Conversation conversation);

bool FitsAHeader(std::string_view text);  // As an API key must.

// Reads an object that holds only a formatter, and checks its placeholders.
model::Formatter ReadFormatter(Fields fields);

Json ToJson(const model::GenerationParams& params);
Json ToJson(const model::Formatter& formatter);
Json ToJson(
    const model::Settings& settings);  // As a submit or a blend request, and as it is stored.

// Reads what ToJson() wrote. It does not validate, since the settings were accepted under the rules
// of their day. kCorrupt if they name neither a model nor a blend.
Result<model::Settings> SettingsFrom(const Json& json);

}  // namespace joust::wire
