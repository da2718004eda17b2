// The request that starts a trial: a trial file, with the files that it names read into it.
#pragma once

#include "control/trial/contenders.h"
#include "control/trial/conversations.h"

namespace joust::control {

inline constexpr std::string_view kBuiltInSource = "builtin";
inline constexpr std::string_view kStoredSource = "stored";  // The server's own chats.

// The keys at the top of a trial file that a request has too.
inline constexpr auto kTrialKeys = std::to_array<std::string_view>(
    {"name", "conversations", "sample", "seed", "settings", "grid", "contenders", "baseline",
     "judge", "judge_key", "rubric", "max_verdicts", "turns", "user_model", "user_model_key",
     "guard", "require", "reuse", "upstream_key"});

struct TrialRequest {
  TrialPlan plan;  // Without its contenders and its number of conversations.
  std::vector<TrialEntry> entries;
  size_t sample = kDefaultSample;
  bool uses_stored_chats = false;
  std::vector<TrialConversation> conversations;  // Otherwise these, before they are sampled.
  std::string judge_key;
  std::string user_model;  // A source, or kDefaultModel.
  std::string user_model_key;
  std::string guard;                  // A source, kDefaultModel, or "" for none.
  std::vector<std::string> warnings;  // Of whoever read the files, for the report.
  std::string digest;
  std::vector<std::string> faults;  // Whole sentences. With any, the rest may be incomplete.
};

TrialRequest ReadTrialRequest(const Json& body, const FindSubmission& find);

// Reads `sample` and `seed` alone, and leaves their faults to ReadTrialRequest().
ConversationSample SampleAskedFor(const Json& body);

// kInvalid if there are any. Several are listed after a first line, each on a line of its own.
Result<> CheckNoFaults(std::span<const std::string> faults);

}  // namespace joust::control
