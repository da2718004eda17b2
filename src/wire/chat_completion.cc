#include "wire/chat_completion.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "wire/chat.h"
#include "wire/messages.h"

namespace joust::wire {
namespace {

void RefuseExtras(Fields& fields) {
  constexpr std::string_view kOnlyText = "replies are plain text";
  RefuseUnless(fields, "tools", {}, kNoTools);
  RefuseUnless(fields, "functions", {}, kNoTools);
  RefuseUnless(fields, "tool_choice", {"none", "auto"}, kNoTools);
  RefuseUnless(fields, "function_call", {"none", "auto"}, kNoTools);
  RefuseUnless(fields, "web_search_options", {}, kNoTools);
  RefuseUnless(fields, "response_format", {Json::object({{"type", "text"}})}, kOnlyText);
  RefuseUnless(fields, "modalities", {Json::array({"text"})}, kOnlyText);
  RefuseUnless(fields, "audio", {}, kOnlyText);
  RefuseUnless(fields, "logprobs", {false}, kOnlyText);
  RefuseUnless(fields, "top_logprobs", {0}, kOnlyText);
  RefuseUnless(fields, "logit_bias", {}, "token ids differ from model to model");
}

model::Overrides ReadOverrides(Fields& fields) {
  model::Overrides overrides;
  model::Sampling sampling;
  sampling.VisitFields([&](const Field& field, auto& value) {
    if (fields.Take(field.key).is_null()) return;
    fields.ReadField(field, value);
    overrides.sampling.emplace(field.key, value);
  });
  // The second is the newer name, and wins.
  for (const std::string_view key : {"max_tokens", "max_completion_tokens"}) {
    if (const Json& limit = fields.Take(key); limit.is_null() || limit == kNoTokenLimit) continue;
    fields.Read(key, overrides.max_output_tokens.emplace(), 1, model::kMaxOutputTokens);
  }
  overrides.more_stop_words = ReadStop(fields);
  fields.ReadAmount("best_of", overrides.most_candidates, 1, model::kMaxCandidates);
  return overrides;
}

}  // namespace

Result<ChatCompletionRequest> ParseChatCompletionRequest(const Json& body) {
  constexpr size_t kMaxChoices = 16;
  Fields fields(body);
  ChatCompletionRequest request;
  fields.Require("model");
  fields.Read("model", request.model);
  request.conversation = ReadOpenAiConversation(fields);
  request.overrides = ReadOverrides(fields);
  fields.ReadAmount("n", request.n, 1, kMaxChoices);
  request.overrides.fewest_candidates = request.n;
  fields.ReadSeed(request.seed);
  ReadId(fields, "safety_identifier", request.user_id);  // OpenAI's successor to `user`.
  ReadId(fields, "user", request.user_id);
  ReadId(fields, "conversation_id", request.conversation_id);
  request.tags = ReadTags(fields);
  request.streaming = ReadStreaming(fields);
  RefuseExtras(fields);
  fields.WarnOfUnread();
  JOUST_TRY(fields.Check());
  request.warnings = fields.Warnings();
  return request;
}

Completion CompletionOf(const Prediction& prediction, size_t n) {
  Completion completion{.prompt_tokens = prediction.input_tokens,
                        .cached_tokens = prediction.cached_tokens};
  for (const Prediction::Candidate& candidate : prediction.Ranked() | std::views::take(n)) {
    completion.choices.emplace_back(candidate.text, candidate.hit_limit);
    completion.completion_tokens += candidate.tokens;
  }
  return completion;
}

}  // namespace joust::wire
