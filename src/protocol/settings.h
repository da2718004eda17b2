// A submission's settings in Chaiverse's JSON.
#pragma once

#include <string>

#include "domain/submission.h"
#include "protocol/fields.h"
#include "protocol/predict.h"

namespace joust {

struct SubmitRequest {
  Settings settings;
  std::string hub_token;
  bool has_reward_formatter = false;  // If not, a trained reward model brings its own.
  std::string upstream_key;
};

// Reports all faults in one message.
Result<SubmitRequest> ParseSubmitRequest(const Json& body);
Result<SubmitRequest> ParseBlendRequest(const Json& body);

// `settings`, with `changes` laid over them as a JSON merge patch: null restores a default. A
// change of reward model lets a trained one bring its formatter.
Result<SubmitRequest> Amend(const Settings& settings, const Json& changes);

// The worker's call that answers `conversation` with these settings.
PredictRequest RequestFor(const Settings& settings, Conversation conversation);

// The sampling fields lie among others in their object; the next two are objects of their own.
void ReadSampling(Fields& fields, Sampling& sampling);
GenerationParams ReadGenerationParams(Fields fields);
Formatter ReadFormatter(Fields fields);

// Reads stop words under `key`, and refuses empty or countless ones.
void ReadStopWords(Fields& fields, std::string_view key, std::vector<std::string>& words);

Json ToJson(const GenerationParams& params);
Json ToJson(const Formatter& formatter);
Json ToJson(const Settings& settings);            // A valid submit or blend request.
Result<Settings> SettingsFrom(const Json& json);  // Reads either.

}  // namespace joust
